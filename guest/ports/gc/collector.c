/* The whole collector, told where a title's roots are. */
#define GC_BUILD
#include "gc.h"
#include "private/gcconfig.h"

extern __attribute__((visibility("hidden"))) char __ctors_start[], _end[];

#undef HAVE_DLADDR
#undef DYNAMIC_LOADING
#undef FREEBSD_STACKBOTTOM
#undef DATASTART_USES_BSDGETDATASTART
#undef DATASTART
#undef DATAEND
#undef STACKBOTTOM
#define DATASTART __ctors_start
#define DATAEND _end
#define STACKBOTTOM port_stack_top()
#define GET_MEM(bytes) ((struct hblk *)GC_unix_get_mem(bytes))
char *GC_unix_get_mem(size_t);

#include "../extra/gc.c"
