/* Lights one tile of the G-buffer. The textures are the albedo, the normals, the depths and the shadow map.
 *
 * K(0) holds the tile's corner and its end, K(1) the size of a pixel and of the shadow map, and the rest a light each. */
#include "language.h"

#ifdef COMPUTE
COMPUTE_MAIN {
    uint x = X + CAST(uint, K(0).x), y = Y + CAST(uint, K(0).y);
    if (x >= CAST(uint, K(0).z) || y >= CAST(uint, K(0).w)) return;
    float3 place = F3(CAST(float, x) * K(1).x, CAST(float, y) * K(1).y, LOAD(2, x, y).x);
    float3 light = F3(0.0f, 0.0f, 0.0f);
    if (place.z < 1.0f) {
        float4 surface = LOAD(1, x, y);
        float3 normal = normalize(surface.xyz - 0.5f);
        float caster = LOAD(3, CAST(uint, place.x * K(1).z), CAST(uint, place.y * K(1).z)).x;
        light += 0.25f + 0.35f * saturate((caster - place.z) * 8.0f + 1.0f);
        for (int number = 2; number < 6; number++) {
            float3 to_light = K(number).xyz - place, direction = normalize(to_light);
            float strength = K(number).w / (1.0f + 8.0f * dot3(to_light, to_light));
            float facing = saturate(dot3(normal, direction * F3(1.0f, -1.0f, -1.0f)));
            light += (K(number).xyz * 0.3f + 0.7f) * (strength * (facing + surface.w * power(facing + 0.001f, 24.0f)));
        }
        light *= LOAD(0, x, y).xyz;
    }
    STORE(x, y, F4(light.x, light.y, light.z, 1.0f));
}
#endif
