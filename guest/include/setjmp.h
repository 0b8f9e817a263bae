/* Non-local jumps. */
#pragma once

#include <sys/cdefs.h>

__BEGIN_DECLS

typedef struct {
    long __registers[12];
} jmp_buf[1], sigjmp_buf[1];

__attribute__((__returns_twice__)) int setjmp(jmp_buf), _setjmp(jmp_buf), sigsetjmp(sigjmp_buf, int save_mask);
__dead2 void longjmp(jmp_buf, int value), _longjmp(jmp_buf, int value), siglongjmp(sigjmp_buf, int value);

__END_DECLS
