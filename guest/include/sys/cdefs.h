/* Annotations that the other headers share. */
#pragma once

#ifdef __cplusplus
#define __BEGIN_DECLS extern "C" {
#define __END_DECLS }
#else
#define __BEGIN_DECLS
#define __END_DECLS
#endif

#define __dead2 __attribute__((__noreturn__))
#define __printflike(format, first) __attribute__((__format__(__printf__, format, first)))
#define __scanflike(format, first) __attribute__((__format__(__scanf__, format, first)))
#define __assert_size(type, size) _Static_assert(sizeof(type) == (size), "the size of " #type)

/* Marks a definition that other modules may import. All others are hidden. */
#define SCE_EXPORT __attribute__((__visibility__("default")))
