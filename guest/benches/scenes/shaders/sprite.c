/* A tinted picture. Its vertices hold a position, coordinates and a colour. */
#include "language.h"

#ifdef VERTEX
PORT(in, 0) PORT(in, 1) PORT(in, 2) PORT(out, 0) PORT(out, 1)
VERTEX_MAIN {
    POSITION(ATTRIBUTE(0) + K(0));
    OUT(0, ATTRIBUTE(1));
    OUT(1, ATTRIBUTE(2));
}
#endif

#ifdef PIXEL
PORT(in, 0) PORT(in, 1) PORT(out, 0)
PIXEL_MAIN { COLOR(SAMPLE(0, IN(0).xy) * IN(1) * K(1)); }
#endif
