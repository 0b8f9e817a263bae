/* What some tests take for granted, because they were written on Linux. */
#pragma once

#include <pthread.h>

#define SIGPOLL SIGIO
#undef PTHREAD_ONCE_INIT
#define PTHREAD_ONCE_INIT ((pthread_once_t){0})

static inline int pthread_getattr_np(pthread_t thread, pthread_attr_t *attr) {
    return pthread_attr_init(attr) ?: pthread_attr_get_np(thread, attr);
}
