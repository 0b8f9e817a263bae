/* Built twice, with the same exports. */
#include <sce/kernel.h>
#include <stdio.h>

static _Thread_local long counter = 100;
static _Thread_local volatile char scratch[1 << 20];

int module_start(size_t size, const void *arguments) {
    if (size) printf("plugin %d: %s\n", NUMBER, (const char *)arguments);
    return size;
}

int module_stop(size_t size, const void *arguments) { return size || arguments ? 0 : 77; }

SCE_EXPORT int identify(void) { return NUMBER; }
SCE_EXPORT long bump(void) { return counter++ == 100 && scratch[999]++ ? -1 : counter; }

#if NUMBER == 2
SCE_EXPORT int late(void) { return NUMBER; }
#endif
