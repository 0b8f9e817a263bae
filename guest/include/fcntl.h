/* Opening files. */
#pragma once

#include <sys/types.h>

__BEGIN_DECLS

#define O_RDONLY 0x0
#define O_WRONLY 0x1
#define O_RDWR 0x2
#define O_ACCMODE 0x3
#define O_NONBLOCK 0x4
#define O_APPEND 0x8
#define O_SYNC 0x80
#define O_CREAT 0x200
#define O_TRUNC 0x400
#define O_EXCL 0x800
#define O_DIRECT 0x10000
#define O_DIRECTORY 0x20000
#define O_CLOEXEC 0x100000

#define F_DUPFD 0
#define F_GETFD 1
#define F_SETFD 2
#define F_GETFL 3
#define F_SETFL 4
#define F_GETLK 11
#define F_SETLK 12
#define F_SETLKW 13
#define FD_CLOEXEC 1

#define F_RDLCK 1
#define F_UNLCK 2
#define F_WRLCK 3

struct flock {
    off_t l_start, l_len;
    pid_t l_pid;
    short l_type, l_whence;
    int l_sysid;
};

int open(const char *path, int flags, ...);
int fcntl(int fd, int command, ...);

__END_DECLS
