/* Plays for the seconds in its argument. Prints the microseconds that its last block then takes to be played, and by how many the whole is late. */
#include <sce/audio_out.h>
#include <sce/kernel.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    static int16_t block[256][2];
    int port = (sceAudioOutInit(), sceAudioOutOpen(0xff, 0, 0, 256, 48000, SCE_AUDIO_OUT_PARAM_FORMAT_S16_STEREO));
    int64_t blocks = atoi(argv[1]) * 48000 / 256, start = sceKernelGetProcessTime();
    for (int i = 0; i < blocks; i++) sceAudioOutOutput(port, block);
    int64_t last = sceKernelGetProcessTime(), end = (sceAudioOutOutput(port, NULL), sceKernelGetProcessTime());
    printf("latency %ld\nlate %ld\n", end - last, end - start - blocks * 16000 / 3);
}
