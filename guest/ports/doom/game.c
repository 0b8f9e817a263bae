/* What the title and its native twin share: the main loop, and two changes that make every run draw the same frames. */
#include <string.h>

#include "doomgeneric.h"
#include "m_argv.h"
#include "port.h"

/* Doom's renderer reads a little past the ends of its blocks. This gives it zeros to find there. */
enum { OVERREAD = 256 };

void *__real_Z_Malloc(int size, int tag, void *user);

void *__wrap_Z_Malloc(int size, int tag, void *user) {
    return memset(__real_Z_Malloc(size + OVERREAD, tag, user), 0, size + OVERREAD);
}

/* In a timedemo, time passes only while Doom sleeps, so that a wipe always takes the same number of frames. */
static uint32_t virtual_milliseconds = 1;

static int has_virtual_clock(void) { return M_ParmExists("-timedemo"); }

uint32_t DG_GetTicksMs(void) { return has_virtual_clock() ? virtual_milliseconds : platform_milliseconds(); }

void DG_SleepMs(uint32_t milliseconds) {
    if (has_virtual_clock())
        virtual_milliseconds += milliseconds;
    else
        platform_sleep(milliseconds);
}

void DG_SetWindowTitle(const char *title) {}

int main(int argc, char **argv) {
    doomgeneric_Create(argc, argv);
    for (;;) doomgeneric_Tick();
}
