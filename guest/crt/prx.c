/* Where a PRX starts and stops. */
#include <stddef.h>
#include <stdint.h>

#include "constructors.h"

typedef int Entry(size_t size, const void *arguments);

extern HIDDEN __attribute__((weak)) Entry module_start, module_stop;
__attribute__((weak)) void __cxa_finalize(void *module);

__attribute__((used, section(".sce_module_param"))) static const struct {
    uint64_t size;
    uint32_t magic, entries;
    uint64_t sdk_version;
} module_param = {sizeof module_param, 0x3c13f4bf, 1, 0x02000009};

/* The loader may name a function to call in place of the module's own. */
static int call(Entry *given, Entry *own, size_t size, const void *arguments) {
    Entry *entry = given ? given : own;
    return entry ? entry(size, arguments) : 0;
}

int _init(size_t size, const void *arguments, Entry *start) {
    construct();
    return call(start, module_start, size, arguments);
}

int _fini(size_t size, const void *arguments, Entry *stop) {
    int result = call(stop, module_stop, size, arguments);
    if (__cxa_finalize) __cxa_finalize(__dso_handle);
    destruct();
    return result;
}
