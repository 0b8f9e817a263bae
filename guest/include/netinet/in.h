/* IPv4 addresses. */
#pragma once

#include <sys/socket.h>

__BEGIN_DECLS

#define INADDR_ANY 0
#define INADDR_LOOPBACK 0x7f000001

#define htons(value) __builtin_bswap16(value)
#define ntohs(value) __builtin_bswap16(value)
#define htonl(value) __builtin_bswap32(value)
#define ntohl(value) __builtin_bswap32(value)

struct in_addr {
    uint32_t s_addr;
};

struct sockaddr_in {
    uint8_t sin_len, sin_family;
    uint16_t sin_port;
    struct in_addr sin_addr;
    char sin_zero[8];
};

int inet_pton(int family, const char *, void *);
const char *inet_ntop(int family, const void *, char *, socklen_t);

__END_DECLS
