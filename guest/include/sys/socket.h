/* Sockets. They reach only the title's own threads. */
#pragma once

#include <sys/types.h>

__BEGIN_DECLS

#define AF_INET 2
#define AF_INET6 28
#define SOCK_STREAM 1
#define SOCK_DGRAM 2
#define SOL_SOCKET 0xffff
#define SO_REUSEADDR 0x4
#define SO_SNDTIMEO 0x1005
#define SO_RCVTIMEO 0x1006
#define MSG_PEEK 0x2
#define MSG_WAITALL 0x40
#define MSG_DONTWAIT 0x80
#define SHUT_RD 0
#define SHUT_WR 1
#define SHUT_RDWR 2

typedef uint32_t socklen_t;

struct sockaddr {
    uint8_t sa_len, sa_family;
    char sa_data[14];
};

int socket(int family, int type, int protocol), listen(int fd, int backlog), shutdown(int fd, int how);
int bind(int fd, const struct sockaddr *, socklen_t), connect(int fd, const struct sockaddr *, socklen_t);
int accept(int fd, struct sockaddr *, socklen_t *);
int getsockname(int fd, struct sockaddr *, socklen_t *), getpeername(int fd, struct sockaddr *, socklen_t *);
int getsockopt(int fd, int level, int name, void *, socklen_t *);
int setsockopt(int fd, int level, int name, const void *, socklen_t);
ssize_t send(int fd, const void *, size_t, int flags), recv(int fd, void *, size_t, int flags);
ssize_t sendto(int fd, const void *, size_t, int flags, const struct sockaddr *, socklen_t);
ssize_t recvfrom(int fd, void *, size_t, int flags, struct sockaddr *, socklen_t *);

__END_DECLS
