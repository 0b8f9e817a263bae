/* Character classes of the C locale. */
#pragma once

#include <sys/cdefs.h>

__BEGIN_DECLS

int isalnum(int), isalpha(int), isascii(int), isblank(int), iscntrl(int), isdigit(int), isgraph(int), islower(int);
int isprint(int), ispunct(int), isspace(int), isupper(int), isxdigit(int);
int toascii(int), tolower(int), toupper(int);

#ifndef __cplusplus
/* These need no table, so they are worth having inline. */
static __inline int __in_range(int c, int first, int last) { return (unsigned)c - first <= (unsigned)(last - first); }
static __inline int __isalpha(int c) { return __in_range(c | 32, 'a', 'z'); }
static __inline int __isalnum(int c) { return __isalpha(c) || __in_range(c, '0', '9'); }
static __inline int __isspace(int c) { return c == ' ' || __in_range(c, '\t', '\r'); }
static __inline int __tolower(int c) { return __in_range(c, 'A', 'Z') ? c + 32 : c; }
static __inline int __toupper(int c) { return __in_range(c, 'a', 'z') ? c - 32 : c; }
#define isalnum(c) __isalnum(c)
#define isalpha(c) __isalpha(c)
#define isdigit(c) __in_range(c, '0', '9')
#define islower(c) __in_range(c, 'a', 'z')
#define isspace(c) __isspace(c)
#define isupper(c) __in_range(c, 'A', 'Z')
#define tolower(c) __tolower(c)
#define toupper(c) __toupper(c)
#endif

__END_DECLS
