/* Directory entries. */
#pragma once

#include <sys/types.h>

__BEGIN_DECLS

#define DT_DIR 4
#define DT_REG 8

struct dirent {
    uint32_t d_fileno;
    uint16_t d_reclen;
    uint8_t d_type, d_namlen;
    char d_name[256];
};
__assert_size(struct dirent, 264);

typedef struct __dirdesc DIR;

DIR *opendir(const char *path);
struct dirent *readdir(DIR *);
void rewinddir(DIR *);
int closedir(DIR *);
int getdents(int fd, char *, int size);

__END_DECLS
