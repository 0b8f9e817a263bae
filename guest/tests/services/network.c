/* Sockets between two threads, and what the network's libraries say with no link. */
#include <assert.h>
#include <errno.h>
#include <netinet/in.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    uint32_t events, padding;
    uint64_t socket, data;
} EpollEvent;

int sceNetSocket(const char *, int, int, int), sceNetRecv(int, void *, size_t, int), *sceNetErrnoLoc(void);
int sceNetEpollCreate(const char *, int), sceNetEpollControl(int, int, int, EpollEvent *);
int sceNetEpollWait(int, EpollEvent *, int, int), sceNetCtlGetState(int *), sceNetCtlGetInfo(int, void *);
int sceNetResolverCreate(const char *, int, int), sceNetResolverStartNtoa(int, const char *, struct in_addr *);
int sceHttp2Init(int, int, size_t, int), sceHttp2CreateTemplate(int, const char *, int, int), sceHttp2DeleteRequest(int);
int sceHttp2CreateRequestWithURL(int, const char *, const char *, uint64_t), sceHttp2SendRequest(int, void *, size_t);
int sceNpGetState(int, int *), sceNpCreateAsyncRequest(void *), sceNpCheckNpReachability(int, int), sceNpPollAsync(int, int *);
int sceHttpUriParse(void *, const char *, void *, size_t *, size_t), sceHttpUriBuild(char *, size_t *, size_t, const void *, uint32_t);
int sceHttpUriEscape(char *, size_t *, size_t, const char *);

#define ADDRESS(address) (struct sockaddr *)&(address), sizeof(address)

/* Far more than a socket holds. */
static unsigned char sent[3 << 20], received[sizeof sent];

static struct sockaddr_in bound(int fd) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    assert(bind(fd, ADDRESS(address)) == 0 && getsockname(fd, (struct sockaddr *)&address, &size) == 0 && address.sin_port);
    return address;
}

static void *serve(void *listener) {
    int fd = accept(*(int *)listener, NULL, NULL);
    assert(recv(fd, received, 7, MSG_PEEK) == 7 && read(fd, received, 3) == 3);
    assert(recv(fd, received + 3, sizeof received - 3, MSG_WAITALL) == sizeof received - 3 && read(fd, received, 1) == 0);
    assert(write(fd, "done", 4) == 4 && close(fd) == 0);
    return NULL;
}

static void streams(void) {
    int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = bound(listener);
    char reply[8];
    pthread_t server;
    for (size_t i = 0; i < sizeof sent; i++) sent[i] = i % 251;
    assert(bind(client, ADDRESS(address)) == -1 && errno == EADDRINUSE);
    assert(connect(client, ADDRESS(address)) == -1 && errno == ECONNREFUSED);
    assert(listen(listener, 1) == 0 && pthread_create(&server, NULL, serve, &listener) == 0);
    assert(connect(client, ADDRESS(address)) == 0 && send(client, sent, sizeof sent, 0) == sizeof sent);
    assert(shutdown(client, SHUT_WR) == 0 && recv(client, reply, 8, MSG_WAITALL) == 4 && pthread_join(server, NULL) == 0);
    assert(memcmp(sent, received, sizeof sent) == 0 && send(client, "", 1, 0) == -1 && errno == EPIPE);
    assert(listen(STDOUT_FILENO, 1) == -1 && errno == ENOTSOCK);
}

static void datagrams(void) {
    int from = socket(AF_INET, SOCK_DGRAM, 0), to = sceNetSocket("to", AF_INET, SOCK_DGRAM, 0), epoll = sceNetEpollCreate("", 0);
    struct sockaddr_in address = bound(to);
    EpollEvent event = {.events = 1, .data = 77};
    char text[32];
    assert(sceNetEpollControl(epoll, 1, to, &event) == 0 && sceNetEpollWait(epoll, &event, 1, 1000) == 0);
    assert(sendto(from, "first", 5, 0, ADDRESS(address)) == 5 && sendto(from, "second", 7, 0, ADDRESS(address)) == 7);
    assert(sceNetEpollWait(epoll, &event, 1, -1) == 1 && event.data == 77 && event.socket == to);
    assert(recv(to, text, 2, 0) == 2 && recv(to, text, sizeof text, 0) == 7 && !strcmp(text, "second"));
    assert(setsockopt(to, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 1000}, sizeof(struct timeval)) == 0);
    assert(sceNetRecv(to, text, 1, 0) == (int)0x80410123 && *sceNetErrnoLoc() == EAGAIN);

    /* An address that is set aside for examples. */
    assert(inet_pton(AF_INET, "192.0.2.1", &address.sin_addr) == 1 && inet_pton(AF_INET, "192.0.2", text) == 0);
    assert(!strcmp(inet_ntop(AF_INET, &address.sin_addr, text, sizeof text), "192.0.2.1"));
    assert(sendto(from, "", 1, 0, ADDRESS(address)) == -1 && errno == ENETUNREACH);
}

static void offline(void) {
    struct in_addr host;
    int state = -1, result, resolver = sceNetResolverCreate("", 0, 0);
    char info[256];
    assert(sceNetCtlGetState(&state) == 0 && state == 0 && sceNetCtlGetInfo(14, info) == (int)0x80412108);
    assert(sceNetResolverStartNtoa(resolver, "localhost", &host) == 0 && host.s_addr == htonl(INADDR_LOOPBACK));
    assert(sceNetResolverStartNtoa(resolver, "game.invalid", &host) < 0);

    int template = sceHttp2CreateTemplate(sceHttp2Init(1, 1, 4096, 1), "", 2, 0);
    int request = sceHttp2CreateRequestWithURL(template, "GET", "https://game.invalid/", 0);
    assert(request > 0 && sceHttp2SendRequest(request, NULL, 0) < 0);
    assert(sceHttp2DeleteRequest(request) == 0 && sceHttp2DeleteRequest(request) == (int)0x817b1100);

    request = sceNpCreateAsyncRequest(info);
    assert(sceNpGetState(0, &state) == 0 && state == 1 && sceNpCheckNpReachability(request, 0) == 0);
    assert(sceNpPollAsync(request, &result) == 0 && result == (int)0x80550006);
}

static void addresses(void) {
    const char *given = "https://me:word@[::1]:8443/a/b?c=d#e";
    struct {
        int is_opaque;
        char *scheme, *user, *password, *host, *path, *query, *fragment;
        uint16_t port, reserved[7];
    } parts;
    char pool[64], text[64];
    size_t needed;
    assert(sceHttpUriParse(NULL, given, NULL, &needed, 0) == 0 && sceHttpUriParse(&parts, given, pool, NULL, needed - 1) == (int)0x80431022);
    assert(sceHttpUriParse(&parts, given, pool, NULL, needed) == 0 && !strcmp(parts.host, "::1") && parts.port == 8443);
    assert(sceHttpUriBuild(text, NULL, sizeof text, &parts, 0xff) == 0 && !strcmp(text, given));
    assert(sceHttpUriEscape(text, NULL, sizeof text, "a b/é") == 0 && !strcmp(text, "a%20b%2F%C3%A9"));
}

int main(void) { streams(), datagrams(), offline(), addresses(); }
