/* The native twin. It writes each frame, as RGBA bytes, to the file named after -frames. */
#include <stdio.h>

#include "doomgeneric.h"
#include "m_argv.h"
#include "port.h"

enum { PIXELS = DOOMGENERIC_RESX * DOOMGENERIC_RESY };

static FILE *frames;

void DG_Init(void) {
    int option = M_CheckParmWithArgs("-frames", 1);
    if (option) frames = fopen(myargv[option + 1], "wb");
}

void DG_DrawFrame(void) {
    static uint32_t rgba[PIXELS];
    if (!frames) return;
    for (int i = 0; i < PIXELS; i++) rgba[i] = __builtin_bswap32(DG_ScreenBuffer[i] << 8 | 0xff);
    fwrite(rgba, sizeof rgba, 1, frames);
}

int DG_GetKey(int *pressed, unsigned char *key) { return 0; }

/* The twin plays only timedemos, which have a clock of their own. */
uint32_t platform_milliseconds(void) { abort(); }
void platform_sleep(uint32_t milliseconds) { abort(); }
