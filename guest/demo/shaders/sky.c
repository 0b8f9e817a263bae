/* One triangle at the far plane. The constant is how far the camera looks down. */
#include "light.h"

void vertex_main(UserData user, uint vertex, uint instance) {
    CONSTANT float *pitch = user_pointer(user, 0);
    float4 position = {vertex == 1 ? 3 : -1, vertex == 2 ? 3 : -1, 1, 1};
    export_position(position);
    export_parameter(0, position * 0.42f - *pitch);
}

void pixel_main(UserData user, Pixel pixel) {
    float elevation = parameter(pixel, 0).y;
    export_color(for_display(mix(HAZE, (float3){0.03f, 0.07f, 0.25f}, power(saturate(3 * elevation), 0.6f))));
}
