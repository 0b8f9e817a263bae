/* One triangle that covers the screen with a texture. */
#include <setebos/shader.h>

struct Constants {
    Image image;
    Sampler sampler;
};

void vertex_main(UserData user, uint vertex, uint instance) {
    float2 at = {vertex == 1 ? 2 : 0, vertex == 2 ? 2 : 0};
    export_position(((float4){2 * at.x - 1, 1 - 2 * at.y, 0, 1}));
    export_parameter(0, at.xyxy);
}

void pixel_main(UserData user, Pixel pixel) {
    CONSTANT struct Constants *constants = user_pointer(user, 0);
    export_color(sample_2d(constants->image, constants->sampler, parameter(pixel, 0).xy));
}
