/* Runs a module's constructors and destructors. module.ld gathers them. */
#pragma once

#define HIDDEN __attribute__((visibility("hidden")))

typedef void (*Function)(void);

extern HIDDEN Function __ctors_start[], __ctors_end[], __init_start[], __init_end[];
extern HIDDEN Function __dtors_start[], __dtors_end[], __fini_start[], __fini_end[];

HIDDEN void *__dso_handle = &__dso_handle;

static void run_forwards(Function *start, Function *end) {
    while (start != end) (*start++)();
}

static void run_backwards(Function *start, Function *end) {
    while (end != start) (*--end)();
}

static void construct(void) {
    run_backwards(__ctors_start, __ctors_end);
    run_forwards(__init_start, __init_end);
}

static void destruct(void) {
    run_backwards(__fini_start, __fini_end);
    run_forwards(__dtors_start, __dtors_end);
}
