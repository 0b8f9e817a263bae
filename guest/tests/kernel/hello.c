/* Prints its arguments and the files that they name, and exits with their number. */
#include <stdio.h>

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        char line[64] = "(no such file)";
        FILE *file = fopen(argv[i], "r");
        if (file) fgets(line, sizeof line, file);
        printf("%s: %s\n", argv[i], line);
    }
    puts("hello");
    return argc - 1;
}
