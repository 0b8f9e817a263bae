/* libSceFiber: stacks that a thread switches between by itself. */
#pragma once

#include <sys/types.h>

__BEGIN_DECLS

#define SCE_FIBER_ERROR_RANGE ((int)0x80590003)
#define SCE_FIBER_ERROR_PERMISSION ((int)0x80590005)
#define SCE_FIBER_ERROR_STATE ((int)0x80590006)

typedef struct {
    uint64_t __state[32];
} SceFiber;

typedef void SceFiberEntry(uint64_t initial, uint64_t argument);

typedef struct {
    size_t size;
    SceFiberEntry *entry;
    uint64_t initial;
    void *context;
    size_t context_size;
    char name[32];
    ssize_t margin;
    char __padding[48];
} SceFiberInfo;

int _sceFiberInitializeImpl(SceFiber *, const char *name, SceFiberEntry *, uint64_t initial, void *context, size_t,
                            const void *options, uint32_t version);
#define sceFiberInitialize(...) _sceFiberInitializeImpl(__VA_ARGS__, 0)
int sceFiberRun(SceFiber *, uint64_t argument, uint64_t *received);
int sceFiberSwitch(SceFiber *, uint64_t argument, uint64_t *received);
int sceFiberReturnToThread(uint64_t argument, uint64_t *received);
int sceFiberGetSelf(SceFiber **), sceFiberGetInfo(SceFiber *, SceFiberInfo *), sceFiberFinalize(SceFiber *);
int sceFiberStartContextSizeCheck(uint32_t flags), sceFiberStopContextSizeCheck(void);

__END_DECLS
