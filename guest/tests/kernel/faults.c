/* Goes wrong in the way that its argument names. */
#include "expect.h"

__attribute__((weak)) int sceNobodyHasThisEither(void);
int sceNobodyHasThis(void);

static void (*volatile nothing)(void);
static volatile int zero;
static pthread_mutex_t first, second;
static _Atomic int holding;

__attribute__((noinline)) static void store(volatile int *address, const char *message) {
    __asm__ volatile("movl $1, (%0)" : : "r"(address), "S"(message));
}

__attribute__((noinline)) static int recurse(volatile char *outer) {
    volatile char inner[200] = {*outer};
    return zero ? 0 : recurse(inner) + inner[1];
}

static void *take_both(void *reversed) {
    pthread_mutex_lock(reversed ? &second : &first);
    holding++;
    UNTIL(holding == 2);
    pthread_mutex_lock(reversed ? &first : &second);
    return NULL;
}

int main(int argc, char **argv) {
    const char *how = argc > 1 ? argv[1] : "";
    sceKernelOpen("/app0/missing", O_RDONLY, 0);
    if (!strcmp(how, "null")) store(NULL, "Could not allocate memory");
    if (!strcmp(how, "constant")) store((int *)"constant", NULL);
    if (!strcmp(how, "call")) nothing();
    if (!strcmp(how, "trap")) __asm__ volatile("int $0x41");
    if (!strcmp(how, "illegal")) __builtin_trap();
    if (!strcmp(how, "divide")) zero = argc * 1000 / zero;
    if (!strcmp(how, "overflow")) zero = recurse("");
    if (!strcmp(how, "unmapped")) zero = strlen((char *)0x300000000 + zero);
    if (!strcmp(how, "host")) zero = strlen((char *)0x7f0000000000 + zero);
    if (!strcmp(how, "unknown")) CHECK(sceNobodyHasThis() == SCE_KERNEL_ERROR(ENOSYS) && sceNobodyHasThis());
    if (!strcmp(how, "deadlock")) {
        pthread_t threads[2];
        for (long i = 0; i < 2; i++) scePthreadCreate(&threads[i], NULL, take_both, (void *)i, i ? "right" : "left");
        sleep(8);
    }
    return sceNobodyHasThisEither != NULL;
}
