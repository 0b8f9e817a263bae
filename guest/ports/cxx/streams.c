/* Unbuffered standard streams for musl's formatting. This file is compiled with musl's own headers. */
#include <stdarg.h>

#include "stdio_impl.h"

long sceKernelWrite(int fd, const void *, size_t);

static size_t drain(FILE *stream, const unsigned char *more, size_t size) {
    sceKernelWrite(stream->fd, stream->wbase, stream->wpos - stream->wbase);
    sceKernelWrite(stream->fd, more, size);
    stream->wpos = stream->wbase;
    return size;
}

#define STREAM(number) &(FILE){.fd = number, .buf = (unsigned char[1]){0}, .write = drain, .lbf = EOF, .lock = -1}
FILE *__stdoutp = STREAM(1), *__stderrp = STREAM(2);

int printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vfprintf(__stdoutp, format, arguments);
    va_end(arguments);
    return length;
}

int puts(const char *text) { return printf("%s\n", text); }
int fputc(int byte, FILE *stream) { return fprintf(stream, "%c", byte) < 0 ? EOF : byte; }
int fflush(FILE *stream) { return 0; }

/* No stream has a lock, or anything to flush at exit. */
int __lockfile(FILE *stream) { return 0; }
void __unlockfile(FILE *stream) {}
void __stdio_exit_needed(void) {}
