/* libSceRandom. */
#pragma once

#include <stddef.h>
#include <sys/cdefs.h>

__BEGIN_DECLS

/* Gives up to 64 bytes. */
int sceRandomGetRandomNumber(void *, size_t);

__END_DECLS
