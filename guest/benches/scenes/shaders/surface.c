/* A mesh with two layers of texture, drawn to the G-buffer. K(0) to K(2) are the rows of its matrix. */
#include "language.h"

#define ROW(n, a) dot3(K(n).xyz, a)

#ifdef VERTEX
PORT(in, 0) PORT(in, 1) PORT(in, 2) PORT(out, 0) PORT(out, 1) PORT(out, 2)
VERTEX_MAIN {
    float4 coordinates = ATTRIBUTE(1);
    float3 normal = ATTRIBUTE(2).xyz;
    float sway = fraction(coordinates.x * 0.5f + K(3).w * VARIANT);
    float3 place = ATTRIBUTE(0).xyz + normal * (sway * (1.0f - sway) * 0.4f);
    POSITION(F4(ROW(0, place) + K(0).w, ROW(1, place) + K(1).w, ROW(2, place) + K(2).w, 1.0f));
    OUT(0, coordinates.xyxy * K(4));
    OUT(1, F4(normal.x, normal.y, normal.z, sway));
    OUT(2, F4(place.x, place.y, place.z, 1.0f));
}
#endif

#ifdef PIXEL
PORT(in, 0) PORT(in, 1) PORT(in, 2) PORT(out, 0) PORT(out, 1)
PIXEL_MAIN {
    float4 coordinates = IN(0);
    float4 base = SAMPLE(0, coordinates.xy), detail = SAMPLE(1, coordinates.zw);
    float3 normal = normalize(IN(1).xyz + (detail.xyz - 0.5f) * K(5).x), place = IN(2).xyz * VARIANT;
    float grain = 0.0f, weight = 0.5f;
    for (int octave = 0; octave < 4; octave++) {
        float u = fraction(place.x), v = fraction(place.y);
        grain += weight * 16.0f * u * (1.0f - u) * v * (1.0f - v);
        place = F3(place.x * 1.6f + place.y * 1.2f, place.y * 1.6f - place.x * 1.2f, place.z);
        weight *= 0.5f;
    }
    float blend = saturate(grain * K(5).y), rim = power(saturate(1.0f - normal.z) + 0.001f, K(5).z);
    float3 albedo = (base.xyz + (detail.xyz - base.xyz) * blend) * K(3).xyz + rim * 0.1f;
    SECOND_COLOR(F4(normal.x * 0.5f + 0.5f, normal.y * 0.5f + 0.5f, normal.z * 0.5f + 0.5f, grain));
    COLOR(F4(albedo.x, albedo.y, albedo.z, 1.0f));
}
#endif
