/* Reports the brightness of the lit picture at 128 by 128 places, as exposure needs it. K(0) holds their spacing. */
#include "language.h"

#ifdef COMPUTE
COMPUTE_MAIN {
    float3 color = LOAD(0, CAST(uint, CAST(float, X) * K(0).x), CAST(uint, CAST(float, Y) * K(0).y)).xyz;
    REPORT(Y * 128u + X, CAST(uint, dot3(color, F3(54.0f, 182.0f, 19.0f))));
}
#endif
