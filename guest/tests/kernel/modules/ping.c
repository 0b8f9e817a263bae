#include <stdio.h>
#include <sys/cdefs.h>

int pong(int);

SCE_EXPORT _Thread_local long ping_local = 5;
SCE_EXPORT int ping_data;

__attribute__((constructor)) static void start(void) { puts("ping"); }

SCE_EXPORT int ping(int count) { return ping_local++, count ? 1 + pong(count - 1) : 0; }
