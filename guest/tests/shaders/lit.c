/* A lit, textured mesh with cut-outs: a use of each thing in <setebos/shader.h>. */
#include <setebos/shader.h>

struct Scene {
    float4 to_clip[4];
    float4 light;
    Image image;
    Sampler sampler;
    Buffer vertices;
};

void vertex_main(UserData user, uint vertex, uint instance) {
    CONSTANT struct Scene *scene = user_pointer(user, 0);
    float4 position = buffer_load(scene->vertices, vertex, 0);
    export_position(transform(scene->to_clip, position + (float)instance));
    export_parameter(0, buffer_load(scene->vertices, vertex, 16));
    export_parameter(1, buffer_load(user_descriptor(user, 4), vertex, 0));
}

void pixel_main(UserData user, Pixel pixel) {
    CONSTANT struct Scene *scene = user_pointer(user, 0);
    float4 texel = sample_2d(scene->image, scene->sampler, parameter(pixel, 0).xy);
    discard_if(texel.w < 0.5f || pixel_position(pixel).x < 1);
    float light = saturate(dot3(normalize(flat_parameter(pixel, 1).xyz), scene->light.xyz));
    export_color(texel * light + power(light, 16));
}
