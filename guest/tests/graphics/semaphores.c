/* The graphics queue waits at a semaphore for a compute queue, and then counts and writes on a condition.
   With an argument, nobody signals, and the title waits for ever. */
#include <gpu.h>
#include <unistd.h>

#include "kernel/expect.h"

enum { SIGNAL = 6, TAKE = 7, ADD_64 = 0x2f, EQUAL = 3, MEMORY = 1 };

static SceAgcCommandBuffer new_buffer(void) {
    uint32_t *words = gpu_allocate(1024);
    return (SceAgcCommandBuffer){words, words + 256, words, words + 256};
}

static void await_interrupt(void) {
    SceKernelEqueue interrupts;
    OK(sceKernelCreateEqueue(&interrupts, "interrupts"));
    OK(sceAgcDriverAddEqEvent(interrupts, 0, NULL));
    sceKernelWaitEqueue(interrupts, &(SceKernelEvent){0}, 1, &(int){0}, NULL);
}

int main(int argc, char **argv) {
    volatile struct { uint64_t semaphore, sum; uint32_t missed, done; } *shared = gpu_allocate(sizeof *shared);
    SceAgcCommandBuffer graphics = new_buffer(), compute = new_buffer();

    EXPECT(sceAgcDcbAtomicMem(&graphics, 0, ADD_64, 0, 0, (void *)8, 1, 0, 0), NULL);
    EXPECT(sceAgcDcbMemSemaphore(&graphics, &shared->semaphore, false, false, 1), NULL);
    EXPECT(graphics.cursor, graphics.start);

    sceAgcDcbMemSemaphore(&graphics, &shared->semaphore, false, false, TAKE);
    sceAgcDcbAtomicMem(&graphics, 0, ADD_64, 0, 0, &shared->sum, 0x100000005, 0, 0);
    sceAgcCbCondWrite(&graphics, EQUAL, MEMORY, &shared->sum, 4, -1, &shared->missed, 1);
    sceAgcCbCondWrite(&graphics, EQUAL, MEMORY, &shared->sum, 5, -1, &shared->done, 1);
    OK(sceAgcDriverSubmitDcb(&(SceAgcSubmit){graphics.start, graphics.cursor - graphics.start}));
    usleep(20000);
    EXPECT(shared->sum, 0);
    if (argc > 1) await_interrupt();

    for (int signal = 0; signal < 3; signal++) sceAgcAcbMemSemaphore(&compute, &shared->semaphore, false, false, SIGNAL);
    OK(sceAgcDriverSubmitAcb(0x20, &(SceAgcSubmit){compute.start, compute.cursor - compute.start}));
    while (!shared->done) usleep(1000);
    EXPECT(shared->sum, 0x100000005);
    EXPECT(shared->missed, 0);
    EXPECT(shared->semaphore, 2);
}
