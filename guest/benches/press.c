/* Reads its pad all the time, and prints the time of day at which it sees each change. Options ends it. */
#include <sce/kernel.h>
#include <sce/pad.h>
#include <stdio.h>
#include <time.h>

int main(void) {
    SceUserServiceUserId user;
    sceUserServiceInitialize(NULL);
    sceUserServiceGetInitialUser(&user);
    int pad = scePadOpen(user, SCE_PAD_PORT_TYPE_STANDARD, 0, NULL);
    for (ScePadData now = {0}, before = {0}; now.buttons != SCE_PAD_BUTTON_OPTIONS; before = now, sceKernelUsleep(20)) {
        struct timespec time;
        scePadReadState(pad, &now);
        clock_gettime(CLOCK_REALTIME, &time);
        if (now.buttons != before.buttons) printf("%ld\n", time.tv_sec * 1000000 + time.tv_nsec / 1000);
    }
}
