/* The pad: buttons become Doom's keys, and the sticks move the player directly. */
#include <sce/pad.h>
#include <stdio.h>

#include "d_ticcmd.h"
#include "doomkeys.h"
#include "doomstat.h"
#include "m_controls.h"

enum { DEAD_ZONE = 20, FASTEST_MOVE = 50, FASTEST_TURN = 1280 };
enum { KEY_PREVIOUS_WEAPON = '[', KEY_NEXT_WEAPON = ']' };

static const struct {
    uint32_t button;
    unsigned char in_game, in_menu;
} bindings[] = {
    {SCE_PAD_BUTTON_UP, KEY_UPARROW, KEY_UPARROW},
    {SCE_PAD_BUTTON_DOWN, KEY_DOWNARROW, KEY_DOWNARROW},
    {SCE_PAD_BUTTON_LEFT, KEY_LEFTARROW, KEY_LEFTARROW},
    {SCE_PAD_BUTTON_RIGHT, KEY_RIGHTARROW, KEY_RIGHTARROW},
    {SCE_PAD_BUTTON_CROSS, KEY_USE, KEY_ENTER},
    {SCE_PAD_BUTTON_CIRCLE, KEY_RALT, KEY_BACKSPACE},
    {SCE_PAD_BUTTON_SQUARE, KEY_FIRE, 0},
    {SCE_PAD_BUTTON_R2, KEY_FIRE, 0},
    {SCE_PAD_BUTTON_L2, KEY_RSHIFT, 0},
    {SCE_PAD_BUTTON_L1, KEY_PREVIOUS_WEAPON, 0},
    {SCE_PAD_BUTTON_R1, KEY_NEXT_WEAPON, 0},
    {SCE_PAD_BUTTON_TRIANGLE, KEY_TAB, 0},
    {SCE_PAD_BUTTON_TOUCH_PAD, KEY_TAB, 0},
    {SCE_PAD_BUTTON_OPTIONS, KEY_ESCAPE, KEY_ESCAPE},
};
enum { BINDINGS = sizeof bindings / sizeof *bindings };

extern int saveStringEnter, saveSlot;
extern char savegamestrings[][24];

static int pad;
static ScePadData samples[SCE_PAD_MAX_DATA_NUM];
static int sample_count, next_sample;
/* The key that each button pressed, which it must release whatever has happened to the menu. */
static unsigned char held[BINDINGS];

void open_controls(void) {
    SceUserServiceUserId user;
    sceUserServiceInitialize(NULL);
    sceUserServiceGetInitialUser(&user);
    scePadInit();
    pad = scePadOpen(user, SCE_PAD_PORT_TYPE_STANDARD, 0, NULL);
}

/* Doom's own settings assume a keyboard, and a pad cannot type. */
static void adapt_to_pad(void) {
    key_prevweapon = KEY_PREVIOUS_WEAPON;
    key_nextweapon = KEY_NEXT_WEAPON;
    key_menu_confirm = KEY_ENTER;
    key_menu_abort = KEY_BACKSPACE;
    if (saveStringEnter) snprintf(savegamestrings[saveSlot], 24, "EPISODE %d MAP %d", gameepisode, gamemap);
}

static int next_change(uint32_t buttons, int *pressed, unsigned char *key) {
    for (int i = 0; i < BINDINGS; i++) {
        *pressed = (buttons & bindings[i].button) != 0;
        *key = held[i] ? held[i] : menuactive ? bindings[i].in_menu : bindings[i].in_game;
        if (*key && *pressed != (held[i] != 0)) {
            held[i] = *pressed ? *key : 0;
            return 1;
        }
    }
    return 0;
}

int DG_GetKey(int *pressed, unsigned char *key) {
    adapt_to_pad();
    if (next_sample >= sample_count) {
        sample_count = scePadRead(pad, samples, SCE_PAD_MAX_DATA_NUM);
        next_sample = 0;
    }
    for (; next_sample < sample_count; next_sample++)
        if (next_change(samples[next_sample].buttons, pressed, key)) return 1;
    return 0;
}

/* A stick's position, scaled to go from -most to most. */
static int deflection(int position, int most) {
    int offset = position - 128;
    return offset > DEAD_ZONE || offset < -DEAD_ZONE ? offset * most / 128 : 0;
}

static int limited(int move) { return move > FASTEST_MOVE ? FASTEST_MOVE : move < -FASTEST_MOVE ? -FASTEST_MOVE : move; }

void __real_G_BuildTiccmd(ticcmd_t *, int tic);

void __wrap_G_BuildTiccmd(ticcmd_t *command, int tic) {
    __real_G_BuildTiccmd(command, tic);
    if (sample_count <= 0 || menuactive) return;
    const ScePadData *latest = &samples[sample_count - 1];
    command->forwardmove = limited(command->forwardmove - deflection(latest->leftStick.y, FASTEST_MOVE));
    command->sidemove = limited(command->sidemove + deflection(latest->leftStick.x, FASTEST_MOVE));
    command->angleturn -= deflection(latest->rightStick.x, FASTEST_TURN);
}
