/* Prints the microseconds that a second of 256 voices takes, each of a.wav at its own pitch, with a filter. */
#include <sce/kernel.h>

#include "ngs2.h"

int main(void) {
    static float grain[GRAIN][2];
    Bytes file = load("a.wav");
    Handle system = new_system(), rack = new_rack(system, SAMPLER), group = bus(system, SUBMIXER, 8, bus(system, MASTERING, 8, 0));
    for (int i = 0; i < 256; i++) {
        Handle voice = sampler(rack, i, file, group);
        SET(voice, SAMPLER + 5, (float[]){0.5f + i / 256.0f, 0}), low_pass(voice, SAMPLER + 10, 5000, 1), SET(voice, EVENT, (int){PLAY});
    }
    uint64_t start = sceKernelGetProcessTime();
    for (int i = 0; i < 48000 / GRAIN; i++) assert(sceNgs2SystemRender(system, &(RenderBuffer){grain, sizeof grain, 0x18, 2}, 1) == 0);
    printf("second %lu\n", sceKernelGetProcessTime() - start);
}
