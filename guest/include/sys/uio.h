/* Vectored reads and writes. */
#pragma once

#include <sys/types.h>

__BEGIN_DECLS

struct iovec {
    void *iov_base;
    size_t iov_len;
};

ssize_t readv(int fd, const struct iovec *, int count), writev(int fd, const struct iovec *, int count);

__END_DECLS
