/* Lights the G-buffer: red is full wherever the scene is no deeper than the shadow map. */
#include <setebos/shader.h>

#define IMAGE Image
#define SAMPLER Sampler
#include "constants.h"

void pixel_main(UserData user, Pixel pixel) {
    CONSTANT Constants *constants = user_pointer(user, 0);
    float2 at = parameter(pixel, 0).xy;
    float4 color = sample_2d(constants->images[0], constants->sampler, at);
    float scene = sample_2d(constants->images[1], constants->sampler, at).x;
    color.x = scene <= sample_2d(constants->images[2], constants->sampler, at.yx).x;
    export_color(color);
}
