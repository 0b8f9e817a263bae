/* BSD's string functions. */
#pragma once

#include <stddef.h>
#include <sys/cdefs.h>

__BEGIN_DECLS

int strcasecmp(const char *, const char *), strncasecmp(const char *, const char *, size_t);
int bcmp(const void *, const void *, size_t);
void bcopy(const void *from, void *to, size_t), bzero(void *, size_t);
int ffs(int), ffsl(long), ffsll(long long);

__END_DECLS
