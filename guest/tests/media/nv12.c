/* Shows a picture's brightness and two colours as red, green and blue. */
#include <setebos/shader.h>

struct Constants {
    Image brightness, colours;
    Sampler sampler;
};

void pixel_main(UserData user, Pixel pixel) {
    CONSTANT struct Constants *constants = user_pointer(user, 0);
    float2 at = parameter(pixel, 0).xy, colours = sample_2d(constants->colours, constants->sampler, at).xy;
    export_color(((float4){sample_2d(constants->brightness, constants->sampler, at).x, colours.x, colours.y, 1}));
}
