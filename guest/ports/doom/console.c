/* Doom on the console: its picture, its clock and its files. */
#include <sce/kernel.h>
#include <sce/save_data.h>
#include <sce/system_service.h>
#include <screen.h>
#include <stdio.h>
#include <string.h>

#include "doomgeneric.h"
#include "doomstat.h"
#include "m_argv.h"
#include "port.h"

void open_controls(void);
void __real_M_SetConfigDir(char *), __real_I_Quit(void);

static Screen *screen;
static SceSaveDataCommitParam commit;

/* The frame is drawn as an AGC texture, or with -cpu copied to the display buffer. */
void DG_Init(void) {
    screen = screen_open(DOOMGENERIC_RESX, DOOMGENERIC_RESY, !M_ParmExists("-cpu"));
    open_controls();
    sceSystemServiceHideSplashScreen();
}

/* Says when a person, and not a demo, starts a level. */
static void announce_level(void) {
    static int announced;
    int level = usergame && gamestate == GS_LEVEL ? gameepisode << 8 | gamemap : 0;
    if (level && level != announced) printf("Playing episode %d, map %d\n", gameepisode, gamemap);
    announced = level;
}

void DG_DrawFrame(void) {
    screen_present(screen, DG_ScreenBuffer);
    announce_level();
}

uint32_t platform_milliseconds(void) { return sceKernelGetProcessTime() / 1000; }

void platform_sleep(uint32_t milliseconds) { sceKernelUsleep(milliseconds * 1000); }

/* Doom's files live in one slot, which stays mounted. While another run has it, they last only for this one. */
void __wrap_M_SetConfigDir(char *unused) {
    static SceSaveDataMountResult mounted;
    SceSaveDataMount3 request = {
        .dirName = &(SceSaveDataDirName){"games"},
        .blocks = 96,
        .mountMode = SCE_SAVE_DATA_MOUNT_MODE_RDWR | SCE_SAVE_DATA_MOUNT_MODE_CREATE2,
        .resource = commit.resource = sceSaveDataCreateTransactionResource(0),
    };
    sceUserServiceGetInitialUser(&request.userId);
    sceSaveDataInitialize3(NULL);
    if (sceSaveDataMount3(&request, &mounted) < 0) return __real_M_SetConfigDir("/temp0/");
    sceSaveDataSetParam(&mounted.mountPoint, SCE_SAVE_DATA_PARAM_TYPE_TITLE, "Saved games", sizeof "Saved games");
    sceSaveDataCommit(&commit);
    __real_M_SetConfigDir(strcat(mounted.mountPoint.data, "/"));
}

/* The last thing that Doom does to a saved game is to rename it. */
int __wrap_rename(const char *from, const char *to) {
    return sceKernelRename(from, to) < 0 || sceSaveDataCommit(&commit) < 0 ? -1 : 0;
}

/* doomgeneric leaves the exit to its port. */
void __wrap_I_Quit(void) {
    __real_I_Quit();
    exit(0);
}
