/* Prints the least microseconds to hand over a picture of a.mp4, and to copy as many bytes. */
#include "player.h"

int main(void) {
    void *player = new_player();
    MovieFrame picture;
    uint64_t least[2] = {-1, -1};
    uint8_t *copy = gpu_allocate(3840 * 2160 * 3 / 2);
    assert(sceAvPlayerAddSource(player, "a.mp4") == 0 && sceAvPlayerSetAvSyncMode(player, 1) == 0 && sceAvPlayerStart(player) == 0);
    while (sceKernelUsleep(100000), sceAvPlayerIsActive(player)) {
        uint64_t start = sceKernelGetProcessTime();
        if (!sceAvPlayerGetVideoDataEx(player, &picture)) continue;
        uint64_t middle = sceKernelGetProcessTime(), end = (memcpy(copy, picture.data, 3840 * 2160 * 3 / 2), sceKernelGetProcessTime());
        if (middle - start < least[0]) least[0] = middle - start;
        if (end - middle < least[1]) least[1] = end - middle;
    }
    printf("picture %lu\ncopy %lu\n", least[0], least[1]);
}
