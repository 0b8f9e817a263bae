/* Maps all the memory that a title has, says how many MiB that is, and waits for its input to end. */
#include <sce/kernel.h>
#include <stdio.h>

int main(void) {
    void *direct = NULL, *flexible = NULL;
    size_t size = sceKernelGetDirectMemorySize(), more;
    off_t offset;
    if (sceKernelAllocateMainDirectMemory(size, 0, 0, &offset) ||
        sceKernelMapDirectMemory(&direct, size, SCE_KERNEL_PROT_CPU_RW, 0, offset, 0) ||
        sceKernelAvailableFlexibleMemorySize(&more) ||
        sceKernelMapFlexibleMemory(&flexible, more, SCE_KERNEL_PROT_CPU_RW, 0))
        return 1;
    printf("%zu\n", (size + more) >> 20);
    fflush(stdout);
    getchar();
}
