/* Assertions. Each inclusion looks at NDEBUG again. */
#include <sys/cdefs.h>

__BEGIN_DECLS
__dead2 void __assert(const char *function, const char *file, int line, const char *expression);
__END_DECLS

#undef assert
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition) ((condition) ? (void)0 : __assert(__func__, __FILE__, __LINE__, #condition))
#endif

#if !defined(__cplusplus) && !defined(static_assert)
#define static_assert _Static_assert
#endif
