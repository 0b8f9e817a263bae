/* A textured rectangle, as two triangles. */
#include <setebos/shader.h>

#define IMAGE Image
#define SAMPLER Sampler
#include "constants.h"

void vertex_main(UserData user, uint vertex, uint instance) {
    CONSTANT Constants *constants = user_pointer(user, 0);
    float x = 0x32 >> vertex & 1 ? constants->right : constants->left, y = 0x2c >> vertex & 1;
    export_position(((float4){2 * x - 1, 1 - 2 * y, constants->depth, 1}));
    export_parameter(0, ((float4){__builtin_fabsf(constants->mirrored - x), y, 0, 0}));
}

void pixel_main(UserData user, Pixel pixel) {
    CONSTANT Constants *constants = user_pointer(user, 0);
    export_color(sample_2d(constants->images[0], constants->sampler, parameter(pixel, 0).xy));
}
