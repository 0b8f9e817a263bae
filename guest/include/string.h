/* Bytes and strings. */
#pragma once

#include <stddef.h>
#include <strings.h>

__BEGIN_DECLS

void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t), *memset(void *, int, size_t);
void *memccpy(void *, const void *, int, size_t);
void *memchr(const void *, int, size_t), *memrchr(const void *, int, size_t);
void *memmem(const void *, size_t, const void *needle, size_t);
int memcmp(const void *, const void *, size_t);

size_t strlen(const char *), strnlen(const char *, size_t);
char *strcpy(char *, const char *), *strncpy(char *, const char *, size_t);
char *stpcpy(char *, const char *), *stpncpy(char *, const char *, size_t);
char *strcat(char *, const char *), *strncat(char *, const char *, size_t);
size_t strlcpy(char *, const char *, size_t), strlcat(char *, const char *, size_t);
char *strdup(const char *), *strndup(const char *, size_t);

int strcmp(const char *, const char *), strncmp(const char *, const char *, size_t);
int strcoll(const char *, const char *);
size_t strxfrm(char *, const char *, size_t);

char *strchr(const char *, int), *strrchr(const char *, int), *strpbrk(const char *, const char *);
char *strstr(const char *, const char *), *strcasestr(const char *, const char *);
char *strnstr(const char *, const char *, size_t);
size_t strspn(const char *, const char *), strcspn(const char *, const char *);
char *strtok(char *, const char *), *strtok_r(char *, const char *, char **rest), *strsep(char **, const char *);

char *strerror(int);
int strerror_r(int, char *, size_t);

/* C11's bounds-checked forms. They return an error number. */
int memcpy_s(void *, size_t room, const void *, size_t), memmove_s(void *, size_t room, const void *, size_t);
int memset_s(void *, size_t room, int, size_t);
int strcpy_s(char *, size_t room, const char *), strncpy_s(char *, size_t room, const char *, size_t);
int strcat_s(char *, size_t room, const char *), strncat_s(char *, size_t room, const char *, size_t);
size_t strnlen_s(const char *, size_t);

__END_DECLS
