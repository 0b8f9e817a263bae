/* Streams. */
#pragma once

#include <stdarg.h>
#include <sys/types.h>

__BEGIN_DECLS

typedef struct __sFILE FILE;
typedef off_t fpos_t;

#define EOF (-1)
#define BUFSIZ 1024
#define FILENAME_MAX 1024
#define FOPEN_MAX 20
#define L_tmpnam 1024
#define TMP_MAX 308915776
#define _IOFBF 0
#define _IOLBF 1
#define _IONBF 2
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2

extern FILE *__stdinp, *__stdoutp, *__stderrp;
#define stdin __stdinp
#define stdout __stdoutp
#define stderr __stderrp

int remove(const char *path);
int rename(const char *from, const char *to);
FILE *tmpfile(void);
char *tmpnam(char *);

FILE *fopen(const char *path, const char *mode);
FILE *fdopen(int fd, const char *mode);
FILE *freopen(const char *path, const char *mode, FILE *);
int fclose(FILE *), fflush(FILE *), fileno(FILE *);
void setbuf(FILE *, char *);
int setvbuf(FILE *, char *, int mode, size_t);
void flockfile(FILE *), funlockfile(FILE *);

int printf(const char *, ...) __printflike(1, 2);
int fprintf(FILE *, const char *, ...) __printflike(2, 3);
int sprintf(char *, const char *, ...) __printflike(2, 3);
int snprintf(char *, size_t, const char *, ...) __printflike(3, 4);
int asprintf(char **, const char *, ...) __printflike(2, 3);
int vprintf(const char *, va_list);
int vfprintf(FILE *, const char *, va_list);
int vsprintf(char *, const char *, va_list);
int vsnprintf(char *, size_t, const char *, va_list);
int vasprintf(char **, const char *, va_list);

int scanf(const char *, ...) __scanflike(1, 2);
int fscanf(FILE *, const char *, ...) __scanflike(2, 3);
int sscanf(const char *, const char *, ...) __scanflike(2, 3);
int vscanf(const char *, va_list);
int vfscanf(FILE *, const char *, va_list);
int vsscanf(const char *, const char *, va_list);

int fgetc(FILE *), getc(FILE *), getc_unlocked(FILE *), getchar(void), ungetc(int, FILE *);
int fputc(int, FILE *), putc(int, FILE *), putc_unlocked(int, FILE *), putchar(int);
char *fgets(char *, int size, FILE *);
int fputs(const char *, FILE *), puts(const char *);
ssize_t getdelim(char **line, size_t *capacity, int delimiter, FILE *);
ssize_t getline(char **line, size_t *capacity, FILE *);
size_t fread(void *, size_t size, size_t count, FILE *);
size_t fwrite(const void *, size_t size, size_t count, FILE *);

int fseek(FILE *, long offset, int whence), fseeko(FILE *, off_t offset, int whence);
long ftell(FILE *);
off_t ftello(FILE *);
int fgetpos(FILE *, fpos_t *), fsetpos(FILE *, const fpos_t *);
void rewind(FILE *);

void clearerr(FILE *);
int feof(FILE *), ferror(FILE *);
void perror(const char *);

__END_DECLS
