/* The console's order: code, constants, data, each on pages of its own. */
SECTIONS {
    . = 0;
    /* The gap keeps every function's address apart from null. */
    .text : { . += 16; *(.text .text.*) } = 0xcccccccc
    .plt : { *(.plt) }

    . = ALIGN(0x4000);
    .rodata : { *(.rodata .rodata.*) }
    .gcc_except_table : { *(.gcc_except_table .gcc_except_table.*) }
    .eh_frame_hdr : { *(.eh_frame_hdr) }
    .eh_frame : { KEEP(*(.eh_frame)) }
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .hash : { *(.hash) }
    .rela.dyn : { *(.rela.dyn) }
    .rela.plt : { *(.rela.plt) }

    . = ALIGN(0x4000);
    .tdata : { *(.tdata .tdata.*) }
    .tbss : { *(.tbss .tbss.*) }
    .constructors : ALIGN(8) {
        HIDDEN(__ctors_start = .); KEEP(*(.ctors)) KEEP(*(SORT(.ctors.*))) HIDDEN(__ctors_end = .);
        HIDDEN(__dtors_start = .); KEEP(*(.dtors)) KEEP(*(SORT(.dtors.*))) HIDDEN(__dtors_end = .);
        HIDDEN(__init_start = .); KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array)) HIDDEN(__init_end = .);
        HIDDEN(__fini_start = .); KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) .fini_array)) HIDDEN(__fini_end = .);
        /* Keeps the section, and so its symbols, in a module with no constructors. */
        QUAD(0)
    }
    .data.rel.ro : { *(.data.rel.ro .data.rel.ro.*) }
    .sce_process_param : { KEEP(*(.sce_process_param)) }
    .sce_module_param : { KEEP(*(.sce_module_param)) }
    .dynamic : { *(.dynamic) }
    .got : { *(.got) }
    .got.plt : { *(.got.plt) }
    .data : { *(.data .data.*) }
    .bss : { *(.bss .bss.*) *(COMMON) }
    PROVIDE_HIDDEN(_end = .);

    /DISCARD/ : { *(.interp) }
}
