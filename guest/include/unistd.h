/* File descriptors and sleep. */
#pragma once

#include <sys/types.h>

__BEGIN_DECLS

#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#define F_OK 0
#define X_OK 1
#define W_OK 2
#define R_OK 4

ssize_t read(int fd, void *, size_t), pread(int fd, void *, size_t, off_t);
ssize_t write(int fd, const void *, size_t), pwrite(int fd, const void *, size_t, off_t);
off_t lseek(int fd, off_t, int whence);
int close(int fd), dup(int fd), dup2(int fd, int to), fsync(int fd), fdatasync(int fd);
int ftruncate(int fd, off_t), truncate(const char *path, off_t);
int access(const char *path, int mode), unlink(const char *path), rmdir(const char *path);

#define _POSIX_VERSION 200112L
#define _POSIX_BARRIERS _POSIX_VERSION
#define _POSIX_CLOCK_SELECTION _POSIX_VERSION
#define _POSIX_MONOTONIC_CLOCK _POSIX_VERSION
#define _POSIX_READER_WRITER_LOCKS _POSIX_VERSION
#define _POSIX_REALTIME_SIGNALS _POSIX_VERSION
#define _POSIX_SEMAPHORES _POSIX_VERSION
#define _POSIX_SPIN_LOCKS _POSIX_VERSION
#define _POSIX_THREADS _POSIX_VERSION
#define _POSIX_THREAD_CPUTIME _POSIX_VERSION
#define _POSIX_CPUTIME _POSIX_VERSION
#define _POSIX_THREAD_PRIORITY_SCHEDULING _POSIX_VERSION
#define _POSIX_THREAD_PROCESS_SHARED _POSIX_VERSION
#define _POSIX_TIMEOUTS _POSIX_VERSION
#define _POSIX_TIMERS _POSIX_VERSION

enum {
    _SC_CLK_TCK = 3, _SC_OPEN_MAX = 5, _SC_MAPPED_FILES = 29, _SC_REALTIME_SIGNALS = 36, _SC_SEMAPHORES = 37,
    _SC_TIMERS = 41, _SC_DELAYTIMER_MAX = 45, _SC_PAGESIZE = 47, _SC_SEM_NSEMS_MAX = 49, _SC_SEM_VALUE_MAX = 50,
    _SC_NPROCESSORS_CONF = 57, _SC_NPROCESSORS_ONLN = 58, _SC_BARRIERS = 66, _SC_CLOCK_SELECTION = 67,
    _SC_CPUTIME = 68, _SC_MONOTONIC_CLOCK = 74, _SC_READER_WRITER_LOCKS = 76, _SC_SPIN_LOCKS = 81,
    _SC_THREAD_ATTR_STACKADDR = 82, _SC_THREAD_ATTR_STACKSIZE = 83, _SC_THREAD_CPUTIME = 84,
    _SC_THREAD_DESTRUCTOR_ITERATIONS = 85, _SC_THREAD_KEYS_MAX = 86, _SC_THREAD_PRIO_INHERIT = 87,
    _SC_THREAD_PRIO_PROTECT = 88, _SC_THREAD_PRIORITY_SCHEDULING = 89, _SC_THREAD_PROCESS_SHARED = 90,
    _SC_THREAD_STACK_MIN = 93, _SC_THREAD_THREADS_MAX = 94, _SC_TIMEOUTS = 95, _SC_THREADS = 96,
    _SC_PAGE_SIZE = _SC_PAGESIZE,
};

#define _PC_NAME_MAX 4
#define _PC_PATH_MAX 5

long sysconf(int name), pathconf(const char *path, int name);
int pause(void);
unsigned alarm(unsigned seconds);
uid_t getuid(void), geteuid(void);
char *getcwd(char *, size_t);
ssize_t readlink(const char *path, char *, size_t);
int fchown(int fd, uid_t, gid_t);

unsigned sleep(unsigned seconds);
int usleep(useconds_t);
int getpagesize(void);
pid_t getpid(void);
__dead2 void _exit(int);

__END_DECLS
