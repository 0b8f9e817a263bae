/* What a title takes for granted, and Windows does not give: float modes, the red zone, FS, and partial unmapping. */
#include <signal.h>
#include <sys/mman.h>

#include "expect.h"

#define PAGE SCE_KERNEL_PAGE_SIZE
#define RW (PROT_READ | PROT_WRITE)

static long *closed;
static uint64_t faults, fault_rip, fault_rsp;

static void open_page(int signal, void *context) {
    faults++, fault_rip = ((uint64_t *)context)[0xe0 / 8], fault_rsp = ((uint64_t *)context)[0xf8 / 8];
    OK(mprotect(closed, PAGE, RW));
}

static long *close_page(void) {
    OK(mprotect(closed, PAGE, PROT_NONE));
    return closed;
}

/* The compiler keeps the array in the red zone, and makes a jump table. */
__attribute__((noinline)) static long compiled(volatile long *to, int how) {
    volatile long kept[14];
    for (int i = 0; i < 14; i++) kept[i] = i + 1;
    switch (how) {
    case 0: to[0] = kept[3]; break;
    case 1: to[1] += 2; /* fall through */
    case 2: to[2] ^= kept[1]; break;
    case 3: to[3] -= to[4]; break;
    case 4: to[5] *= 3; break;
    case 5: to[6] <<= 1; break;
    }
    long sum = 0;
    for (int i = 0; i < 14; i++) sum += kept[i];
    return sum;
}

/* Fills its red zone, faults, and returns the zone's sum plus its stack argument, by each kind of branch. */
long written(long *to, uint64_t *rsp, long by_tail_call, long, long, long, long on_stack);
extern const char written_fault[];
__asm__(".text; written: .cfi_startproc\n"
        "push %rbp; mov %rsp, %rbp; push %rbx; mov %rsp, (%rsi)\n"
        "mov $16, %ecx; 1: mov %rcx, -136(%rsp,%rcx,8); loop 1b\n"
        "lea 2f(%rip), %rax; mov %rax, %rbx; stc; jmp *%rax; ud2\n"
        "2: jnc 9f; cmp %rax, %rbx; jne 9f; jrcxz 3f; 9: ud2\n"
        "3: mov %fs:0x10, %rbx; written_fault: mov %rbx, (%rdi)\n"
        "mov 24(%rsp), %rax\n"
        "mov $16, %ecx; 4: add -144(%rbp,%rcx,8), %rax; dec %ecx; jnz 4b\n"
        "mov -8(%rbp), %rbx; leave; cmp $1, %rdx; je negate; lea negate(%rip), %rcx; jb 5f; jmp *%rcx\n"
        "5: ret; .cfi_endproc\n"
        "negate: neg %rax; ret");

static void red_zone(void) {
    closed = mmap(NULL, PAGE, RW, MAP_ANON | MAP_PRIVATE, -1, 0);
    OK(sceKernelInstallExceptionHandler(SIGSEGV, open_page));
    for (volatile int how = 0; how < 6; how++) EXPECT(compiled(close_page(), how), 105);
    for (int how = 0; how < 3; how++) {
        uint64_t rsp;
        EXPECT(written(close_page(), &rsp, how, 0, 0, 0, 1000), how ? -1136 : 1136);
        CHECK(fault_rip == (uintptr_t)written_fault && fault_rsp == rsp && *closed == (long)pthread_self());
    }
    EXPECT(faults, 9);
}

static _Thread_local long local;

/* Shorter than a jump, and the indirect jump means that its neighbours cannot move. */
long read_without_room(long offset);
__asm__(".text; read_without_room: .cfi_startproc\n"
        "mov %fs:(%rdi), %rax; lea 1f(%rip), %rcx; jmp *%rcx; 1: ret; .cfi_endproc");

static void *thread_block(void *number) {
    char *block, *base;
    long value, one = 1;
    char carry;
    local = (long)number;
    OK(sceKernelUsleep(1000));
    __asm__ volatile("mov %%fs:0, %0; rdfsbase %1" : "=r"(block), "=r"(base));
    long offset = (char *)&local - block;
    CHECK(block == base && read_without_room(offset) == (long)number);
    __asm__ volatile("stc; mov %%fs:(%2), %0; nop; nop" : "=r"(value), "=@ccc"(carry) : "r"(offset) : "memory");
    CHECK(value == (long)number && carry);
    __asm__ volatile("lock xadd %0, %%fs:-8(%1,%2,8)" : "+S"(value), "+D"(offset) : "b"(one) : "memory");
    __asm__ volatile("addq $5, %%fs:(,%0,1)" : : "r"(offset) : "memory", "cc");
    EXPECT(local, 2 * (long)number + 5);
    return NULL;
}

static _Atomic int stop;

static void *use_stack(void *unused) {
    for (volatile long turns = 0; !stop; turns++) CHECK(pthread_self());
    return unused;
}

/* A thread runs on one end of a mapping while pages go from its middle. The rest keep their bytes and their rights. */
static void partial_unmapping(void) {
    char *all = mmap(NULL, 512 * PAGE, RW, MAP_ANON | MAP_PRIVATE, -1, 0);
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstack(&attributes, all, 8 * PAGE));
    OK(pthread_create(&thread, &attributes, use_stack, NULL));
    closed = (long *)(all + 9 * PAGE);
    *closed = 77;
    close_page();
    for (int page = 510; page > 10; page -= 2) {
        all[page * PAGE] = all[(page + 1) * PAGE] = 1;
        OK(munmap(all + page * PAGE, PAGE));
        EXPECT(all[(page + 1) * PAGE], 1);
    }
    stop = 1;
    OK(join(thread));
    faults = 0;
    CHECK(*(volatile long *)closed == 77 && *(volatile uint64_t *)&faults == 1);
    char *again = mmap(all + 100 * PAGE, 3 * PAGE, RW, MAP_ANON | MAP_PRIVATE | MAP_FIXED, -1, 0);
    CHECK(again == all + 100 * PAGE && !again[0] && !again[PAGE] && !again[2 * PAGE] && again[3 * PAGE]);
}

static void *float_modes(void *unused) {
    uint16_t x87;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return (void *)((uintptr_t)x87 << 16 | (__builtin_ia32_stmxcsr() & 0xffc0));
}

int main(void) {
    EXPECT(float_modes(NULL), 0x037f9fc0);
    __builtin_ia32_ldmxcsr(0x7f80);
    EXPECT(join(spawn(float_modes, NULL)), 0x037f7f80);
    red_zone();
    EXPECT(float_modes(NULL), 0x037f7f80);
    pthread_t thread;
    OK(pthread_create(&thread, NULL, thread_block, (void *)3));
    thread_block((void *)100);
    OK(join(thread));
    partial_unmapping();
}
