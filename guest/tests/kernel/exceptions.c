/* Handlers run on their target, whatever it is doing, and leave it none the worse. */
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

#include "expect.h"

#define ROOT 0x1234567890abcdef
#define KINDS 7

static pthread_t threads[KINDS];
static pthread_mutex_t held, own;
static pthread_cond_t condition;
static sem_t suspended, resumed, never;
static SceKernelSema sema;
static _Atomic int stop, running;
static _Thread_local long kind;

static uint64_t *word(void *context, int offset) { return (uint64_t *)((char *)context + offset); }

/* What a collector does: look at the registers, and wait to be let go. */
static void suspend(int signal, void *context) {
    CHECK(signal == SIGUSR1 && pthread_equal(pthread_self(), threads[kind]));
    CHECK(*word(context, 0xf8) - (uintptr_t)&signal < 1 << 16);
    if (kind == 0) EXPECT(*word(context, 0xb0), ROOT);
    __asm__ volatile("vzeroall" ::: "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7");
    CHECK(!sem_post(&suspended) && !sem_wait(&resumed));
}

/* Keeps values in a register, in the upper half of a vector and in the red zone. */
static void spin(void) {
    uint64_t in_vector, in_red_zone;
    __asm__ volatile("mov %3, %%r14; vmovq %%r14, %%xmm3; vpbroadcastq %%xmm3, %%ymm3; mov %%r14, -120(%%rsp)\n"
                     "lock incl %2\n"
                     "1: pause; cmpl $0, %4; je 1b\n"
                     "vextracti128 $1, %%ymm3, %%xmm3; vmovq %%xmm3, %0; mov -120(%%rsp), %1"
                     : "=r"(in_vector), "=r"(in_red_zone), "+m"(running)
                     : "i"(ROOT), "m"(stop)
                     : "r14", "xmm3", "cc");
    CHECK(in_vector == ROOT && in_red_zone == ROOT);
}

static int compare(const void *a, const void *b) { return *(const char *)a - *(const char *)b; }

static void *occupy(void *number) {
    kind = (long)number;
    if (kind == 0) spin();
    running++;
    if (kind == 1) CHECK(!pthread_mutex_lock(&held) && stop);
    if (kind == 2) CHECK(!sem_wait(&never) && stop);
    if (kind == 3) CHECK(!sceKernelWaitSema(sema, 1, NULL) && stop);
    if (kind == 4) CHECK(!pthread_mutex_lock(&own) && (stop || !pthread_cond_wait(&condition, &own)) && stop);
    for (char text[16]; kind == 5 && !stop;) {
        snprintf(text, sizeof text, "%.2f", 31.25);
        qsort(text, 5, 1, compare);
        OK(strcmp(text, ".1235"));
    }
    while (!stop) OK(sceKernelUsleep(100));
    return NULL;
}

static void stop_the_world(void) {
    CHECK(!sem_init(&suspended, 0, 0) && !sem_init(&resumed, 0, 0) && !sem_init(&never, 0, 0));
    CHECK(!sceKernelCreateSema(&sema, "never", 0, 0, 1, NULL) && !pthread_mutex_lock(&held));
    OK(sceKernelInstallExceptionHandler(SIGUSR1, suspend));
    FAILS(sceKernelInstallExceptionHandler(SIGUSR1, suspend), EAGAIN);
    for (long i = 0; i < KINDS; i++) OK(pthread_create(&threads[i], NULL, occupy, (void *)i));
    UNTIL(running == KINDS);
    for (int round = 0; round < 300; round++) {
        for (int i = 0; i < KINDS; i++) {
            OK(sceKernelRaiseException(threads[i], SIGUSR1));
            CHECK(!sem_wait(&suspended));
        }
        for (int i = 0; i < KINDS; i++) OK(sem_post(&resumed));
        for (int left = 1; left; sched_yield()) OK(sem_getvalue(&resumed, &left));
    }
    CHECK(!pthread_mutex_lock(&own) && (stop = 1) && !pthread_cond_signal(&condition) && !pthread_mutex_unlock(&own));
    CHECK(!pthread_mutex_unlock(&held) && !sem_post(&never) && !sceKernelSignalSema(sema, 1));
    for (int i = 0; i < KINDS; i++) OK(join(threads[i]));
}

static char *page;
static volatile int caught;
static jmp_buf escape;

static void open_page(int signal, void *context) {
    CHECK(signal == SIGSEGV && *word(context, 0xc8) == (uintptr_t)page + 3);
    OK(mprotect(page, 1, PROT_READ | PROT_WRITE));
}

static void step_over(int signal, void *context) { caught = signal, *word(context, 0xe0) += 2; }
static void count(int signal) { caught += signal; }
static int jump_out(const void *a, const void *b) { longjmp(escape, a != b); }

static void faults_and_masks(void) {
    page = mmap(NULL, 1, PROT_NONE, MAP_ANON | MAP_PRIVATE, -1, 0);
    CHECK(!sceKernelInstallExceptionHandler(SIGSEGV, open_page) && !sceKernelInstallExceptionHandler(SIGILL, step_over));
    *(volatile char *)(page + 3) = 9;
    __asm__ volatile("ud2" ::: "memory");
    CHECK(page[3] == 9 && caught == SIGILL);

    sigset_t set = {{1 << (SIGTERM - 1)}};
    caught = 0;
    CHECK(signal(SIGTERM, count) == SIG_DFL && !sigprocmask(SIG_BLOCK, &set, NULL) && !raise(SIGTERM) && !caught);
    CHECK(!sigprocmask(SIG_UNBLOCK, &set, NULL) && caught == SIGTERM);
}

/* More jumps out of callbacks than there can be host stacks. */
static void abandoned_callbacks(void) {
    for (volatile int i = 0; i < 40000; i++)
        if (!setjmp(escape)) qsort((char[]){1, 2}, 2, 1, jump_out), CHECK(0);
}

static long raw_call(long number, long a, long b, long c) {
    char failed;
    __asm__ volatile("syscall" : "+a"(number), "=@ccc"(failed), "+d"(c) : "D"(a), "S"(b) : "rcx", "r11", "memory");
    return failed ? -number : number;
}

int main(void) {
    stop_the_world();
    faults_and_masks();
    abandoned_callbacks();
    EXPECT(raw_call(20, 0, 0, 0), getpid());
    EXPECT(raw_call(5, (long)"/etc/passwd", O_RDONLY, 0), -ENOENT);
    EXPECT(raw_call(4, 1, (long)"raw\n", 4), 4);
}
