/* A console's environment is empty, and Lua's tests expect a PATH in it. */
#include <stdlib.h>

#ifdef __PROSPERO__
__attribute__((constructor)) static void set_path(void) { setenv("PATH", "/app0", 0); }
#endif
