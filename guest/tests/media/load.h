#pragma once

#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    uint8_t *bytes;
    size_t size;
} Bytes;

static inline Bytes load(const char *path) {
    FILE *file = fopen(path, "rb");
    assert(file && fseek(file, 0, SEEK_END) == 0);
    Bytes all = {malloc(ftell(file)), ftell(file)};
    rewind(file);
    assert(fread(all.bytes, 1, all.size, file) == all.size && fclose(file) == 0);
    return all;
}
