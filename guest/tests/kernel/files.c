/* The host test puts `data/Hello.txt` in the title, with links to it and to things outside. */
#include <sys/mman.h>

#include "expect.h"

static char text[4096];

static const char *contents(const char *path) {
    int fd = sceKernelOpen(path, O_RDONLY, 0);
    CHECK(fd > 2);
    text[sceKernelRead(fd, text, sizeof text - 1)] = 0;
    OK(sceKernelClose(fd));
    return text;
}

/* The names in a folder, with a slash after each folder's, read through a buffer that holds few. */
static const char *listing(const char *path) {
    char records[40];
    int fd = open(path, O_RDONLY | O_DIRECTORY);
    text[0] = 0;
    for (int size; (size = sceKernelGetdents(fd, records, sizeof records));) {
        CHECK(size > 0);
        for (struct dirent *entry = (void *)records; (char *)entry < records + size; entry = (void *)entry + entry->d_reclen)
            strcat(strcat(text, entry->d_name), entry->d_type == DT_DIR ? "/ " : " ");
    }
    OK(close(fd));
    return text;
}

static void content(void) {
    struct stat facts;
    CHECK(!stat("/app0", &facts) && S_ISDIR(facts.st_mode));
    CHECK(!stat("/app0/DATA/hello.TXT", &facts) && S_ISREG(facts.st_mode) && facts.st_size == 5);
    FAILS(sceKernelOpen("/app0/missing", O_RDONLY, 0), ENOENT);
    SETS_ERRNO(open("/app0/data/Hello.txt/more", O_RDONLY), ENOTDIR);
    SETS_ERRNO(open("/app0/data/Hello.txt", O_RDWR), EROFS);
    SETS_ERRNO(open("/app0/data/Hello.txt", O_RDONLY | O_TRUNC), EROFS);
    SETS_ERRNO(open("/app0/new", O_RDONLY | O_CREAT, 0600), EROFS);
    SETS_ERRNO(unlink("/app0/data/Hello.txt"), EROFS);
    SETS_ERRNO(mkdir("/app0/new", 0700), EROFS);
    SETS_ERRNO(rename("/app0/data", "/temp0/data"), EROFS);
    FAILS(sceKernelClose(99), EBADF);
    FAILS(sceKernelRead(99, text, 1), EBADF);
    FAILS(sceKernelLseek(-1, 0, SEEK_SET), EBADF);

    char *mapped = mmap(NULL, 5, PROT_READ, MAP_SHARED, open("/app0/data/Hello.txt", O_RDONLY), 0);
    OK(strcmp(mapped, "hello"));
    SETS_ERRNO(read(open("/app0/data/Hello.txt", O_RDONLY), mapped, 1), EFAULT);
}

static void confinement(void) {
    static const char *const escapes[] = {
        "/app0/../secret", "../secret", "/app0/..\\secret", "/app0/data/../../../secret", "/temp0/../lock",
        "/temp0/%2E%2E/lock", "/proc/self/maps", "/dev/../etc/passwd", "",
    };
    for (size_t i = 0; i < sizeof escapes / sizeof *escapes; i++) SETS_ERRNO(open(escapes[i], O_RDONLY), ENOENT);
    memset(text, 'a', 2000);
    SETS_ERRNO(open(text, O_RDONLY), ENAMETOOLONG);
    OK(strcmp(listing("/"), "./ ../ app0/ download0/ temp0/ dev/ "));
}

static void writing(void) {
    OK(mkdir("/temp0/Saves", 0700));
    SETS_ERRNO(mkdir("/temp0/SAVES", 0700), EEXIST);
    int fd = open("/temp0/saves/Act 1: \"?\"", O_RDWR | O_CREAT | O_EXCL, 0600);
    SETS_ERRNO(open("/temp0/SAVES/ACT 1: \"?\"", O_RDWR | O_CREAT | O_EXCL, 0600), EEXIST);
    EXPECT(sceKernelWritev(fd, (struct iovec[]){{"one", 3}, {"", 0}, {" two", 4}}, 3), 7);
    EXPECT(pwrite(fd, "T", 1, 4), 1);
    EXPECT(lseek(dup(fd), -5, SEEK_CUR), 2);
    char first[3] = {0}, second[9] = {0};
    EXPECT(sceKernelReadv(fd, (struct iovec[]){{first, 2}, {second, 8}}, 2), 5);
    CHECK(!strcmp(first, "e ") && !strcmp(second, "Two"));
    SETS_ERRNO(lseek(fd, -8, SEEK_END), EINVAL);
    CHECK(!ftruncate(fd, 3) && !fsync(fd) && !fcntl(fd, F_SETFL, O_APPEND) && write(fd, "!", 1) == 1);
    OK(strcmp(listing("/temp0/saves"), "./ ../ Act 1: \"?\" "));

    SETS_ERRNO(rmdir("/temp0/saves"), ENOTEMPTY);
    SETS_ERRNO(rename("/temp0/saves", "/download0/saves"), EXDEV);
    OK(rename("/temp0/saves/act 1: \"?\"", "/temp0/con"));
    OK(rename("/temp0/con", "/temp0/CON"));
    OK(rmdir("/temp0/saves"));
    OK(strcmp(listing("/temp0"), "./ ../ CON "));
    OK(strcmp(contents("/temp0/con"), "one!"));
    CHECK(!unlink("/temp0/con") && sceKernelCheckReachability("/temp0/con"));
}

static void links(void) {
    OK(strcmp(contents("/app0/data/inside"), "hello"));
    SETS_ERRNO(open("/app0/data/outside", O_RDONLY), EACCES);
    SETS_ERRNO(open("/app0/data/up/secret", O_RDONLY), EACCES);
}

int main(int count, char **arguments) {
    if (count > 1) links();
    content();
    confinement();
    writing();
    EXPECT(write(open("/dev/console", O_WRONLY), "to the log\n", 11), 11);
}
