/* Prints each change of four players' pads. Cross asks for feedback, and Options ends it. */
#include <sce/kernel.h>
#include <sce/pad.h>
#include <stdio.h>
#include <string.h>

static void give_feedback(int pad, int player) {
    scePadSetVibration(pad, &(ScePadVibrationParam){200, 10 * player});
    scePadSetLightBar(pad, &(ScePadColor){1, 2, player});
    scePadSetTriggerEffect(pad, &(ScePadTriggerEffectParam){.triggerMask = 2, .command[1] = {.mode = 2, .data = {2, 8, 5}}});
}

int main(void) {
    SceUserServiceLoginUserIdList users;
    sceUserServiceInitialize(NULL);
    sceUserServiceGetLoginUserIdList(&users);
    int pads[4];
    for (int player = 0; player < 4; player++) pads[player] = scePadOpen(users.userId[player], 0, 0, NULL);

    static char last[4][128], line[128];
    for (;; sceKernelUsleep(2000)) {
        for (int player = 0; player < 4; player++) {
            ScePadData samples[SCE_PAD_MAX_DATA_NUM];
            int count = scePadRead(pads[player], samples, SCE_PAD_MAX_DATA_NUM);
            for (ScePadData *it = samples; it < samples + count; it++) {
                snprintf(line, sizeof line, "%d %s buttons %x sticks %d %d r2 %d touch %d gyro %.1f", player,
                         it->connected ? "on" : "off", it->buttons, it->leftStick.x, it->rightStick.x, it->analogButtons.r2,
                         it->touchData.touch[0].x, it->angularVelocity[1]);
                if (!strcmp(line, last[player])) continue;
                puts(strcpy(last[player], line));
                fflush(stdout);
                if (it->buttons == SCE_PAD_BUTTON_CROSS) give_feedback(pads[player], player);
                if (it->buttons == SCE_PAD_BUTTON_OPTIONS) return 0;
            }
        }
    }
}
