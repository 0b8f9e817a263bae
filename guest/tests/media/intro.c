/* Plays a second of a movie through the first form of the library, taking only its pictures, and prints the time of the last. */
#include "player.h"

int main(int argc, char **argv) {
    void *settings[15] = {NULL, lend, take_back, lend, take_back, [11] = on_event, [13] = (void *)(1ul << 32)}, *player = sceAvPlayerInit(settings);
    MovieFrame picture = {0};
    int error = sceAvPlayerAddSource(player, argv[1]);
    uint64_t track[4];
    assert(sceAvPlayerGetStreamInfo(player, 0, track) < 0 || (track[3] >= 1000 && track[3] < 1100));
    for (; sceAvPlayerIsActive(player); sceKernelUsleep(2000)) sceAvPlayerGetVideoData(player, &picture);
    while (!error && !events[STOPPED]) sceKernelUsleep(200);
    assert(sceAvPlayerClose(player) == 0 && loans == 0);
    printf("%x, %u wide, %lu ms\n", error, picture.width, picture.time);
}
