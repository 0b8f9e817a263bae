/* The cost of building packets and of a submit, and how near flips fall to their vertical blanks. */
#include <gpu.h>
#include <stdio.h>
#include <stdlib.h>

enum { DRAWS = 20000, SUBMITS = 200, FLIPS = 300 };

static double nanoseconds(void) { return 1e9 * sceKernelReadTsc() / sceKernelGetTscFrequency(); }

static int ascending(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

static double percentile(double *values, int count, int percent) {
    qsort(values, count, sizeof *values, ascending);
    return values[(count - 1) * percent / 100];
}

/* What a title would do if it wrote the packet itself. */
__attribute__((noinline)) static void plain_draw(SceAgcCommandBuffer *commands, uint32_t count, const void *indices) {
    uint32_t *at = commands->cursor;
    if (commands->limit - at < 6) abort();
    at[0] = 0xc0042700, at[1] = at[4] = count, at[2] = (uintptr_t)indices, at[3] = (uintptr_t)indices >> 32, at[5] = 0;
    commands->cursor = at + 6;
}

static void building(uint32_t *memory) {
    for (int plain = 0; plain < 2; plain++) {
        double rounds[9];
        for (int round = 0; round < 9; round++) {
            SceAgcCommandBuffer commands = {.cursor = memory, .limit = memory + 6 * DRAWS};
            double start = nanoseconds();
            for (int draw = 0; draw < DRAWS; draw++)
                plain ? plain_draw(&commands, draw, memory) : (void)sceAgcDcbDrawIndex(&commands, draw, memory, 0);
            rounds[round] = (nanoseconds() - start) / DRAWS;
        }
        printf("%s %f\n", plain ? "plain" : "packet", percentile(rounds, 9, 0));
    }
}

static void submitting(uint32_t *memory) {
    for (int word = 0; word < 6 * DRAWS; word++) memory[word] = 0xffff1000;
    for (int large = 0; large < 2; large++) {
        double times[SUBMITS];
        for (int submit = 0; submit < SUBMITS; submit++) {
            double start = nanoseconds();
            sceAgcDriverSubmitDcb(&(SceAgcSubmit){memory, large ? 6 * DRAWS : 1});
            times[submit] = (nanoseconds() - start) / 1000;
            sceKernelUsleep(2000);
        }
        printf("%s %f\n", large ? "large" : "small", percentile(times, SUBMITS, 50));
    }
}

/* Flips should be one period apart. So should the wakings of a thread that simply sleeps. */
static void flipping(GpuDisplay *display) {
    const double period = 1001e6 / 60;
    for (int sleep = 0; sleep < 2; sleep++) {
        double late[FLIPS], first = 0;
        for (int flip = -10; flip < FLIPS; flip++) {
            if (!sleep) gpu_frame_begin(display);
            else if (flip >= 0) sceKernelUsleep(__builtin_fmax(0, first + (flip + 1) * period - nanoseconds()) / 1000);
            double now = nanoseconds();
            if (flip < 0) first = now;
            else late[flip] = __builtin_fabs(__builtin_remainder(now - first, period)) / 1e6;
            if (!sleep) gpu_frame_flip(display);
        }
        printf("%s %f\n", sleep ? "sleep" : "flip", percentile(late, FLIPS, 99));
    }
}

int main(void) {
    GpuDisplay *display = gpu_display_open(64, 64, GPU_LINEAR);
    uint32_t *memory = gpu_allocate(24 * DRAWS);
    building(memory);
    submitting(memory);
    flipping(display);
}
