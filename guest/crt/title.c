/* Where a title starts. */
#include <stdint.h>
#include <stdlib.h>

#include "constructors.h"

typedef struct {
    int argc;
    char *argv[];
} Arguments;

/* A title may define any of these. */
extern HIDDEN __attribute__((weak)) const char sceProcessName[], sceUserMainThreadName[];
extern HIDDEN __attribute__((weak)) const uint32_t sceUserMainThreadPriority, sceUserMainThreadStackSize;
/* The C library's parameters, which can name an allocator to use in place of its own. */
extern HIDDEN __attribute__((weak)) const char sceLibcParam[];

__attribute__((used, section(".sce_process_param"))) static const struct {
    uint64_t size;
    char magic[4];
    uint32_t entries;
    uint64_t sdk_version;
    const char *process_name, *thread_name;
    const uint32_t *thread_priority, *thread_stack_size;
    const void *libc, *memory, *file_system;
} process_param = {
    .size = sizeof process_param,
    .magic = {'O', 'R', 'B', 'I'},
    .entries = 3,
    .sdk_version = 0x02000009,
    .process_name = sceProcessName,
    .thread_name = sceUserMainThreadName,
    .thread_priority = &sceUserMainThreadPriority,
    .thread_stack_size = &sceUserMainThreadStackSize,
    .libc = sceLibcParam,
};

void _init_env(Arguments *);
int main(int argc, char **argv, char **environment);

/* This is the executable's DT_INIT. The loader leaves it to _start. */
void _init(void) { construct(); }

__attribute__((force_align_arg_pointer)) void _start(Arguments *arguments, void (*stop_modules)(void)) {
    static char *environment[1];
    _init_env(arguments);
    if (stop_modules) atexit(stop_modules);
    atexit(destruct);
    _init();
    exit(main(arguments->argc, arguments->argv, environment));
}
