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

unsigned sleep(unsigned seconds);
int usleep(useconds_t);
int getpagesize(void);
pid_t getpid(void);
__dead2 void _exit(int);

__END_DECLS
