/* A library for the host, to be preloaded. The disk under $DISK is full once $ROOM calls have taken space on it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OR_FULL(refused, function, ...) ((refused) ? (errno = ENOSPC, -1) : ((typeof(&function))dlsym(RTLD_NEXT, #function))(__VA_ARGS__))

static int is_full(const char *path) {
    static _Atomic int calls;
    return strstr(path, getenv("DISK")) == path && calls++ >= atoi(getenv("ROOM"));
}

static int is_full_at(int fd) {
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && is_full(path);
}

int open64(const char *path, int flags, ...) {
    va_list more;
    va_start(more, flags);
    int mode = va_arg(more, int);
    va_end(more);
    return OR_FULL(flags & O_CREAT && access(path, F_OK) && is_full(path), open64, path, flags, mode);
}

int mkdir(const char *path, mode_t mode) { return OR_FULL(access(path, F_OK) && is_full(path), mkdir, path, mode); }
int rename(const char *from, const char *to) { return OR_FULL(is_full(to), rename, from, to); }
int fsync(int fd) { return OR_FULL(is_full_at(fd), fsync, fd); }
ssize_t write(int fd, const void *bytes, size_t size) { return OR_FULL(is_full_at(fd), write, fd, bytes, size); }

ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset) {
    return OR_FULL(is_full_at(fd), pwrite64, fd, bytes, size, offset);
}

ssize_t copy_file_range(int from, off64_t *start, int to, off64_t *place, size_t size, unsigned flags) {
    return OR_FULL(is_full_at(to), copy_file_range, from, start, to, place, size, flags);
}
