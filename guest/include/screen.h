/* Shows pictures that the CPU draws. Build the title with Build::screen, which adds the shaders. */
#pragma once

#include <stdint.h>
#include <sys/cdefs.h>

__BEGIN_DECLS

typedef struct Screen Screen;

/* With `use_agc`, a picture is a texture that the GPU draws to a tiled buffer. Otherwise it is flipped as it is. */
Screen *screen_open(uint32_t width, uint32_t height, int use_agc);

/* Takes packed rows of 0xXXRRGGBB, and returns once their flip is queued. */
void screen_present(Screen *, const uint32_t *pixels);

__END_DECLS
