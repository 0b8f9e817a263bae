/* What the scenes draw with. agc.c provides it in the title, and twin/ in the native program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FRAMES_IN_FLIGHT = 3, TEXTURE_SIDE = 512, TEXELS = TEXTURE_SIDE * TEXTURE_SIDE, RESULTS = 128 * 128 };

typedef struct Program Program;
typedef struct Texture Texture;

typedef struct {
    float position[4], coordinates[4], other[4];
} Vertex;

/* What its numbers mean is up to the renderer. */
typedef struct {
    uintptr_t vertices, indices;
    uint32_t vertex_count, index_count;
    bool is_transient;
} Mesh;

typedef struct {
    float constants[6][4];
    Texture *textures[4];
} Inputs;

typedef enum { SPRITE, SHADOW, SURFACE, POST, LIGHT, MEASURE } ProgramKind;
typedef enum { COLOR, DEPTH, STORAGE } TargetKind;

/* `work` is the most draws and dispatches in a frame. */
void renderer_open(uint32_t width, uint32_t height, uint32_t work);
/* Prints what only the renderer can measure, for the frames since the last call. */
void renderer_report(uint32_t frames);

/* Shaders of SHADOW and SURFACE differ for each number. */
Program *program_new(ProgramKind, uint32_t vertex_number, uint32_t pixel_number);
Mesh mesh_new(const Vertex *, uint32_t vertex_count, const uint16_t *indices, uint32_t index_count);
Texture *target_new(TargetKind, uint32_t width, uint32_t height);
Texture *texture_new(void);
/* Puts rows of texels in the order that texture_fill takes, as a title's tools would. */
void texels_arrange(uint32_t *to, const uint32_t *rows);
/* No frame in flight may use the texture. */
void texture_fill(Texture *, const uint32_t *texels);

/* Waits until fewer than FRAMES_IN_FLIGHT are. */
void frame_begin(void);
/* What MEASURE reported, FRAMES_IN_FLIGHT frames ago. */
const uint32_t *frame_results(void);
/* A mesh with other vertices, for this frame. */
Mesh mesh_with(Mesh, const Vertex *);
/* Clears the depths. With no targets, it draws the frame's picture. */
void pass_begin(Texture *first, Texture *second, Texture *depth);
/* For dispatches, which store to `target` if there is one. */
void compute_begin(Texture *target);
/* Lets later work read what a pass, or dispatches, wrote. */
void stage_end(void);
void draw(const Program *, Mesh, const Inputs *);
void dispatch(const Program *, uint32_t groups_wide, uint32_t groups_high, const Inputs *);
void frame_end(void);

/* Has the next frame drawn where the CPU can read it, and then gives a row of it: blue, green, red and alpha. */
void picture_request(void);
const uint32_t *picture_row(uint32_t y);

/* The compiled shaders. */
#define SHADER(name) extern const unsigned char name[]; extern const size_t name##_size;
SHADER(sprite_vertex) SHADER(sprite_pixel) SHADER(surface_vertex) SHADER(surface_pixel)
SHADER(post_vertex) SHADER(post_pixel) SHADER(light_compute) SHADER(measure_compute)

/* Runs BOTH(name) or KERNEL(name) with the shaders of `kind`. SHADOW has no colour target, so runs no pixel shader. */
#define WITH_SHADERS(kind, BOTH, KERNEL)          \
    switch (kind) {                               \
    case SPRITE: BOTH(sprite); break;             \
    case SHADOW:                                  \
    case SURFACE: BOTH(surface); break;           \
    case POST: BOTH(post); break;                 \
    case LIGHT: KERNEL(light_compute); break;     \
    case MEASURE: KERNEL(measure_compute); break; \
    }

/* A copy of a shader, to be freed, whose VARIANT depends on `number`. Number 0 changes nothing. */
void *shader_variant(const void *, size_t, uint32_t number);
