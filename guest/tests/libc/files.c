/* Random reads, writes and seeks on streams. The argument is a folder to work in. */
#include "twin.h"

static char path[1024], block[40000];

static unsigned checksum(size_t size) {
    unsigned sum = 0;
    for (size_t i = 0; i < size; i++) sum = sum * 31 + block[i];
    return sum;
}

static void write_something(FILE *file) {
    size_t size = next_random() % (next_random() % 8 ? 50 : sizeof block);
    for (size_t i = 0; i < size; i++) block[i] = "ab 12\n"[next_random() % 6];
    switch (next_random() % 3) {
    case 0: SHOW(fwrite(block, 2, size / 2, file)); break;
    case 1: SHOW(fprintf(file, "%.*s", (int)size, block)); break;
    default: SHOW(fputc('z', file));
    }
}

static void read_something(FILE *file) {
    static char *line;
    static size_t capacity;
    size_t size = next_random() % (next_random() % 8 ? 50 : sizeof block);
    int c, number = 0;
    switch (next_random() % 5) {
    case 0: SHOW(checksum(fread(block, 1, size, file))); break;
    case 1: SHOW(fgets(block, size + 2, file) ? checksum(strlen(block)) : 0); break;
    case 2: SHOW(getline(&line, &capacity, file)); break;
    case 3: SHOW(fscanf(file, "%4d", &number) * 10000 + number); break;
    default: SHOW(c = getc(file)), SHOW(ungetc(c, file));
    }
}

static void exercise(FILE *file, int reads, int writes) {
    for (int round = 0; round < 150; round++) {
        int writing = writes && (!reads || next_random() % 2);
        SHOW(fseek(file, 0, SEEK_END));
        SHOW(fseek(file, next_random() % (ftell(file) + 1), SEEK_SET));
        for (int i = next_random() % 6; i >= 0; i--) {
            (writing ? write_something : read_something)(file);
            printf("%ld %d %d\n", ftell(file), !!feof(file), !!ferror(file));
        }
        if (next_random() % 2) SHOW(fseek(file, -1, SEEK_CUR) ? -1 : ftell(file));
    }
    SHOW(fclose(file));
}

static void at_exit_first(void) { printf("registered first, with no newline"); }
static void at_exit_second(void) { puts("registered second"); }

int main(int argc, char **argv) {
    snprintf(path, sizeof path, "%s/stream", argv[1]);
    SHOW(fopen(path, "r") ? 0 : errno);
    SHOW(fopen(path, "z") ? 0 : errno);
    exercise(fopen(path, "w"), 0, 1);
    SHOW(fopen(path, "wx") ? 0 : errno);
    exercise(fopen(path, "rb"), 1, 0);
    exercise(fopen(path, "r+"), 1, 1);
    exercise(fopen(path, "a+"), 1, 1);
    exercise(tmpfile(), 1, 1);

    FILE *writer = fopen(path, "w"), *reader = fopen(path, "r");
    SHOW(fputc('x', reader));
    SHOW(!!ferror(reader));
    int modes[] = {_IOFBF, _IOLBF, _IONBF};
    for (int i = 0; i < 3; i++) {
        writer = freopen(path, "w", writer);
        setvbuf(writer, NULL, modes[i], 1024);
        fputs("no newline", writer);
        rewind(reader);
        SHOW(fread(block, 1, 100, reader));
        fflush(NULL);
    }
    SHOW(remove(path));
    SHOW(remove(path) ? errno : 0);

    atexit(at_exit_first);
    atexit(at_exit_second);
}
