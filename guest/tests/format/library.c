/* A PRX with one export of each kind. */
#include <sys/cdefs.h>

SCE_EXPORT int shared_number = 40;
SCE_EXPORT __thread int shared_per_thread = 2;
static __thread volatile int private_per_thread;

SCE_EXPORT int shared_function(void) { return shared_number + shared_per_thread + private_per_thread; }
