/* The built-in title: a knot that turns over a floor, to music. */
#pragma once

#include <gpu.h>

typedef float Vector __attribute__((ext_vector_type(4)));

/* Four columns. */
typedef struct {
    Vector columns[4];
} Matrix;

typedef struct {
    Vector position, normal, coordinates;
} Vertex;

typedef struct {
    GpuDescriptor vertices;
    uint16_t *indices;
    uint32_t index_count;
} Mesh;

/* matrix.c */
Vector cross(Vector, Vector);
Vector unit(Vector);
Matrix multiply(Matrix after, Matrix before);
Matrix rotation(int axis, float angle);
Matrix translation(float x, float y, float z);
Matrix perspective(float zoom, float aspect);
Vector apply(Matrix, Vector);

/* assets.c */
Mesh make_knot(void), make_floor(void);
GpuImage make_scales(void), make_tiles(void);

/* music.c */
void music_start(void);
/* Rings a bell at a step of the scale. */
void music_ring(int step);
