/* The little of ELF through which libunwind finds a module's tables. */
#pragma once

#include <sys/types.h>

__BEGIN_DECLS

#define PT_LOAD 1
#define PT_GNU_EH_FRAME 0x6474e550

typedef uint16_t Elf_Half;
typedef uint64_t Elf_Addr;
typedef struct {
    uint32_t p_type;
    uint64_t p_vaddr, p_memsz;
} Elf_Phdr;

struct dl_phdr_info {
    Elf_Addr dlpi_addr;
    const Elf_Phdr *dlpi_phdr;
    Elf_Half dlpi_phnum;
};

int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context);

__END_DECLS
