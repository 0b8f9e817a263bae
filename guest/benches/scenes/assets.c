/* Textures, meshes and shaders, made from numbers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scene.h"

float noise(uint32_t thing, uint32_t property) {
    uint32_t bits = thing * 0x9e3779b1 + property * 0x85ebca77;
    for (int round = 0; round < 2; round++) bits = (bits ^ bits >> 15) * 0x2c1b3c6d;
    return (bits >> 8) / 16777216.f;
}

float wave(float phase) {
    float along = 2 * (phase - __builtin_floorf(phase)) - 1;
    return 4 * along * (1 - __builtin_fabsf(along));
}

const uint32_t *asset(uint32_t number) {
    static uint32_t *assets[ASSETS], rows[TEXELS];
    number %= ASSETS;
    if (assets[number]) return assets[number];
    uint32_t waves[3][TEXTURE_SIDE];
    for (int channel = 0; channel < 3; channel++) {
        int turns = 1 + 6 * noise(number, channel), level = 60 + 130 * noise(number, 3 + channel);
        for (int at = 0; at < TEXTURE_SIDE; at++)
            waves[channel][at] = level + 55 * wave((float)turns * at / TEXTURE_SIDE);
    }
    for (uint32_t texel = 0; texel < TEXELS; texel++) {
        uint32_t x = texel % TEXTURE_SIDE, y = texel / TEXTURE_SIDE;
        rows[texel] = 0xff000000 | waves[0][x] << 16 | waves[1][y] << 8 | waves[2][(x + y) % TEXTURE_SIDE];
    }
    texels_arrange(assets[number] = malloc(sizeof rows), rows);
    return assets[number];
}

Mesh dome(uint32_t cells) {
    uint32_t side = cells + 1;
    Vertex vertices[side * side];
    uint16_t indices[6 * cells * cells];
    for (uint32_t index = 0; index < side * side; index++) {
        float u = (float)(index % side) / cells, v = (float)(index / side) / cells, x = 2 * u - 1, y = 2 * v - 1;
        vertices[index] = (Vertex){{x, y, 1 - (x * x + y * y) / 2, 1}, {u, v}, {x / 2, y / 2, 0.8f}};
    }
    for (uint32_t cell = 0; cell < cells * cells; cell++) {
        uint16_t first = cell / cells * side + cell % cells;
        memcpy(&indices[6 * cell],
               (uint16_t[]){first, first + 1, first + side, first + 1, first + side + 1, first + side}, 12);
    }
    return mesh_new(vertices, side * side, indices, 6 * cells * cells);
}

void *shader_variant(const void *shader, size_t size, uint32_t number) {
    const float original = 1.2345678f, changed = original + number / 4096.f;
    uint32_t *words = memcpy(malloc(size), shader, size), found = 0;
    for (size_t index = 0; index < size / 4; index++) {
        if (memcmp(&words[index], &original, 4) == 0) memcpy(&words[index], &changed, 4), found++;
    }
    if (number && !found) fputs("a shader has no VARIANT\n", stderr), exit(1);
    return words;
}
