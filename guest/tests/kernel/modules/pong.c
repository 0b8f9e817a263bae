#include <stdio.h>
#include <sys/cdefs.h>

int ping(int);
extern int ping_data;

SCE_EXPORT int *pong_pointer = &ping_data + 1;

__attribute__((constructor)) static void start(void) { puts("pong"); }

SCE_EXPORT int pong(int count) { return 1 + ping(count - 1); }
