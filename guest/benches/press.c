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
    for (uint32_t buttons = 0; buttons != SCE_PAD_BUTTON_OPTIONS; sceKernelUsleep(20)) {
        ScePadData samples[SCE_PAD_MAX_DATA_NUM];
        struct timespec time;
        int count = scePadRead(pad, samples, SCE_PAD_MAX_DATA_NUM);
        clock_gettime(CLOCK_REALTIME, &time);
        for (int i = 0; i < count; buttons = samples[i++].buttons)
            if (samples[i].buttons != buttons) printf("%ld\n", time.tv_sec * 1000000 + time.tv_nsec / 1000);
    }
}
