/* The meshes and textures, all computed. */
#include <math.h>

#include "demo.h"

enum { TEXTURE_SIDE = 128, TEXTURE_LEVELS = 8 };
static const float TURN = 2 * (float)M_PI;

/* A sheet of quads, over a square of parameters from 0 to 1. */
static Mesh make_sheet(int columns, int rows, Vertex (*at)(float u, float v)) {
    int count = (columns + 1) * (rows + 1);
    Vertex *vertices = gpu_allocate(count * sizeof *vertices);
    Mesh mesh = {gpu_describe_buffer(vertices, sizeof *vertices, count), gpu_allocate(12 * columns * rows)};
    for (int index = 0; index < count; index++) {
        int column = index / (rows + 1), row = index % (rows + 1);
        vertices[index] = at((float)column / columns, (float)row / rows);
        if (column == columns || row == rows) continue;
        const int corners[] = {0, 1, rows + 1, rows + 1, 1, rows + 2};
        for (int corner = 0; corner < 6; corner++) mesh.indices[mesh.index_count++] = index + corners[corner];
    }
    return mesh;
}

static Vector trefoil(float angle) {
    float radius = 1.1f + 0.5f * cosf(3 * angle);
    return (Vector){radius * cosf(2 * angle), radius * sinf(2 * angle), 0.6f * sinf(3 * angle), 0};
}

static Vertex knot_vertex(float u, float v) {
    Vector centre = trefoil(u * TURN), forward = unit(trefoil(u * TURN + 0.01f) - centre);
    Vector side = unit(cross(forward, (Vector){0, 0, 1, 0}));
    Vector normal = side * cosf(v * TURN) + cross(side, forward) * sinf(v * TURN);
    return (Vertex){centre + normal * 0.32f + (Vector){0, 0, 0, 1}, normal, {u * 30, v * 4}};
}

static Vertex floor_vertex(float u, float v) {
    return (Vertex){{120 * u - 60, 0, 120 * v - 60, 1}, {0, 1, 0, 0}, {u * 40, v * 40}};
}

Mesh make_knot(void) { return make_sheet(160, 20, knot_vertex); }
Mesh make_floor(void) { return make_sheet(4, 4, floor_vertex); }

/* Each texel of each level is the mean of the texels of level 0 under it. */
static GpuImage make_texture(float (*shade)(float u, float v)) {
    static float shades[TEXTURE_SIDE][TEXTURE_SIDE];
    GpuImage image = gpu_image(TEXTURE_SIDE, TEXTURE_SIDE, TEXTURE_LEVELS, GPU_LINEAR);
    for (int level = 0, side = TEXTURE_SIDE; level < TEXTURE_LEVELS; level++, side /= 2) {
        for (int y = 0; y < side; y++) {
            for (int x = 0; x < side; x++) {
                if (level == 0) {
                    shades[y][x] = shade((x + 0.5f) / side, (y + 0.5f) / side);
                } else {
                    const float *above = &shades[2 * y][2 * x], *below = &shades[2 * y + 1][2 * x];
                    shades[y][x] = (above[0] + above[1] + below[0] + below[1]) / 4;
                }
                gpu_row(&image, level, y)[x] = (uint32_t)(255 * shades[y][x]) * 0x010101 | 0xff000000;
            }
        }
    }
    return image;
}

/* Overlapping discs in staggered rows, each darker towards its root. */
static float scale_shade(float u, float v) {
    for (int row = 0;; row++) {
        float along = u + 0.5f - 0.5f * row, across = v + 0.5f * row;
        float distance = hypotf(along, across - roundf(across)) / 0.56f;
        if (distance < 1) return distance > 0.92f ? 0.2f : 0.4f + 0.65f * distance;
    }
}

static float tile_shade(float u, float v) {
    float edge = fminf(fabsf(2 * u - roundf(2 * u)), fabsf(2 * v - roundf(2 * v)));
    return edge < 0.02f ? 0.25f : (u < 0.5f) == (v < 0.5f) ? 0.9f : 0.55f;
}

GpuImage make_scales(void) { return make_texture(scale_shade); }
GpuImage make_tiles(void) { return make_texture(tile_shade); }
