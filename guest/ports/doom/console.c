/* Doom on the console: its picture, its clock and its files. */
#include <sce/kernel.h>
#include <sce/system_service.h>
#include <screen.h>

#include "doomgeneric.h"
#include "m_argv.h"
#include "port.h"

void open_controls(void);
void __real_M_SetConfigDir(char *), __real_I_Quit(void);

static Screen *screen;

/* The frame is drawn as an AGC texture, or with -cpu copied to the display buffer. */
void DG_Init(void) {
    screen = screen_open(DOOMGENERIC_RESX, DOOMGENERIC_RESY, !M_ParmExists("-cpu"));
    open_controls();
    sceSystemServiceHideSplashScreen();
}

void DG_DrawFrame(void) { screen_present(screen, DG_ScreenBuffer); }

uint32_t platform_milliseconds(void) { return sceKernelGetProcessTime() / 1000; }

void platform_sleep(uint32_t milliseconds) { sceKernelUsleep(milliseconds * 1000); }

/* The game's own folder is read-only. */
void __wrap_M_SetConfigDir(char *folder) { __real_M_SetConfigDir("/temp0/"); }

/* doomgeneric leaves the exit to its port. */
void __wrap_I_Quit(void) {
    __real_I_Quit();
    exit(0);
}
