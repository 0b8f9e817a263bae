/* Finds unwind tables by asking the kernel, as the console's own C library does. */
#include <link.h>
#include <sce/kernel.h>

int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context) {
    SceKernelModule modules[64];
    size_t count = 0;
    sceKernelGetModuleList(modules, sizeof modules / sizeof *modules, &count);
    for (size_t i = 0; i < count; i++) {
        SceKernelModuleInfo module = {sizeof module};
        SceKernelModuleInfoForUnwind unwind = {sizeof unwind};
        if (sceKernelGetModuleInfo(modules[i], &module)) continue;
        if (sceKernelGetModuleInfoForUnwind(module.segments[0].address, 1, &unwind)) continue;
        /* The index has a header of 12 bytes, which ends with the number of its 8-byte rows. */
        uint64_t index_size = 12 + 8 * ((const uint32_t *)unwind.index)[2];
        Elf_Phdr headers[] = {
            {PT_LOAD, (uint64_t)unwind.code, unwind.code_size},
            {PT_GNU_EH_FRAME, (uint64_t)unwind.index, index_size},
        };
        int result = visit(&(struct dl_phdr_info){0, headers, 2}, sizeof(struct dl_phdr_info), context);
        if (result) return result;
    }
    return 0;
}
