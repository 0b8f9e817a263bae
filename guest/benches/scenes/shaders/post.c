/* Sharpens the lit picture, and darkens its corners, in one triangle. K(0) holds the size of a pixel. */
#include "language.h"

#ifdef VERTEX
PORT(in, 0) PORT(out, 0)
VERTEX_MAIN {
    float4 corner = ATTRIBUTE(0);
    POSITION(corner);
    OUT(0, F4(corner.x * 0.5f + 0.5f, 0.5f - corner.y * 0.5f, corner.x, corner.y));
}
#endif

#ifdef PIXEL
PORT(in, 0) PORT(out, 0)
PIXEL_MAIN {
    float4 at = IN(0);
    float2 right = F2(K(0).x, 0.0f), down = F2(0.0f, K(0).y);
    float4 around = SAMPLE(0, at.xy + right) + SAMPLE(0, at.xy - right) + SAMPLE(0, at.xy + down) + SAMPLE(0, at.xy - down);
    float3 color = (SAMPLE(0, at.xy).xyz * 1.4f - around.xyz * 0.1f) * (1.3f - 0.2f * (at.z * at.z + at.w * at.w));
    COLOR(F4(color.x, color.y, color.z, 1.0f));
}
#endif
