/* A textured mesh in sunlight and haze. */
#include "light.h"

struct Surface {
    Image image;
    Sampler sampler;
    Buffer vertices;
    float4 to_world[4], to_clip[4];
    float4 eye, sun, color;
    /* 1 for a mesh that has been flattened into a shadow on the floor. */
    float shadow;
};

void vertex_main(UserData user, uint vertex, uint instance) {
    CONSTANT struct Surface *surface = user_pointer(user, 0);
    float4 position = transform(surface->to_world, buffer_load(surface->vertices, vertex, 0));
    float4 normal = transform(surface->to_world, buffer_load(surface->vertices, vertex, 16));
    float4 coordinates = buffer_load(surface->vertices, vertex, 32);
    export_position(transform(surface->to_clip, position));
    export_parameter(0, surface->shadow > 0 ? position.xzxz * (1 / 3.f) : coordinates);
    export_parameter(1, surface->shadow > 0 ? ((float4){0, 1, 0, 0}) : normal);
    export_parameter(2, surface->eye - position);
}

void pixel_main(UserData user, Pixel pixel) {
    CONSTANT struct Surface *surface = user_pointer(user, 0);
    float3 texel = sample_2d(surface->image, surface->sampler, parameter(pixel, 0).xy).xyz;
    float3 normal = normalize(parameter(pixel, 1).xyz), to_eye = parameter(pixel, 2).xyz, sun = surface->sun.xyz;
    float lit = 1 - surface->shadow;
    float diffuse = lit * saturate(dot3(normal, sun)), ambient = 0.18f + 0.1f * normal.y;
    float gleam = lit * power(saturate(dot3(normal, normalize(normalize(to_eye) + sun))), 60);
    float3 light = texel * (surface->color.xyz * (ambient + 0.8f * diffuse) + 0.6f * gleam);
    export_color(for_display(mix(HAZE, light, __builtin_amdgcn_exp2f(-0.0015f * dot3(to_eye, to_eye)))));
}
