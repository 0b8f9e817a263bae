/* Calls the system function whose NID is its first argument, with the nonsense that its second one seeds. */
#include "expect.h"

typedef long Function(long, long, long, long, long, long, long, long, long, long);

/* The host test makes this table from the list of exports. */
extern const struct Export {
    const char *nid;
    Function *function;
} exports[];

static char scratch[1 << 16] __attribute__((aligned(1 << 14)));

static long nonsense(uint64_t *state) {
    const long values[] = {
        0, 0, 1, 2, -1, 0x100, 0x7fffffff, 0x80000000, INT64_MAX, INT64_MIN, 1l << 40, 0x7f0000001000,
        (long)scratch, (long)scratch, (long)scratch + 0x4000, (long)scratch + 0x8000, (long)scratch + 1,
    };
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return values[(*state >> 33) % (sizeof values / sizeof *values)];
}

static void *give_up(void *unused) {
    sceKernelUsleep(100000);
    _exit(0);
    return unused;
}

int main(int argc, char **argv) {
    const struct Export *export = exports;
    while (argc > 2 && strcmp(export->nid, argv[1])) export++;
    spawn(give_up, NULL);
    uint64_t state = atoi(argv[2]);
    for (int round = 0; round < 40; round++) {
        long a[10];
        for (int i = 0; i < 10; i++) a[i] = nonsense(&state);
        for (int i = 0; i < 3 * 64; i++) ((long *)scratch)[i / 64 * 0x800 + i % 64] = round % 2 ? nonsense(&state) : 0;
        export->function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9]);
    }
    _exit(0);
}
