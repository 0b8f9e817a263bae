/* A deferred renderer: a shadow map, a G-buffer, lighting by tiles in compute shaders, and post-processing.
 *
 * A fifth of the draws are shadows. Each draw has new constants and other textures than the one before it, and the
 * order of the objects moves on in each frame. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scene.h"

enum { MESHES = 256, TILES_WIDE = 20, TILES_HIGH = 10, VERTEX_SHADERS = 30 };
/* How many objects in a row share their shaders. */
enum { RUN = 8 };
/* Slots beyond the textures in use, so that what arrives never overwrites what a frame in flight reads. */
enum { SPARE_TEXTURES = 63 };

static Program **surfaces, *shadow, *light, *measure, *post;
static Texture **textures, *shadow_map, *albedo, *normals, *depths, *lit;
static Mesh meshes[MESHES], screen;
static uint32_t slots, shadow_side;
/* How many textures and shaders have arrived. The newest are those in use. */
static uint32_t texture_count, shader_count;
static uint64_t brightness;

static void load_textures(uint32_t count) {
    for (; texture_count < count; texture_count++) {
        if (!settings.assets) texture_fill(textures[texture_count % slots], asset(texture_count));
    }
}

static void load_shaders(uint32_t count) {
    for (; shader_count < count; shader_count++)
        surfaces[shader_count % settings.shaders] =
            program_new(SURFACE, 1 + shader_count % VERTEX_SHADERS, 1 + shader_count);
}

void world_open(void) {
    uint32_t width = settings.width, height = settings.height;
    shadow_side = height < 2048 ? height : 2048;
    shadow_map = target_new(DEPTH, shadow_side, shadow_side), depths = target_new(DEPTH, width, height);
    albedo = target_new(COLOR, width, height), normals = target_new(COLOR, width, height);
    lit = target_new(STORAGE, width, height);
    shadow = program_new(SHADOW, 1, 0), post = program_new(POST, 0, 0);
    light = program_new(LIGHT, 0, 0), measure = program_new(MEASURE, 0, 0);
    surfaces = calloc(settings.shaders, sizeof *surfaces);
    load_shaders(settings.shaders);
    for (int number = 0; number < MESHES; number++) meshes[number] = dome(2 + number % 14);
    screen = mesh_new((Vertex[]){{{-1, -1, 0, 1}}, {{3, -1, 0, 1}}, {{-1, 3, 0, 1}}}, 3, (uint16_t[]){0, 1, 2}, 3);
    slots = settings.assets ?: settings.textures + (settings.texture_rate ? SPARE_TEXTURES : 0);
    textures = calloc(slots, sizeof *textures);
    for (uint32_t slot = 0; slot < slots; slot++) {
        textures[slot] = texture_new();
        if (settings.assets) texture_fill(textures[slot], asset(slot));
    }
    load_textures(settings.textures);
}

static void stream(int frame) {
    uint32_t since = frame < 0 ? 0 : frame;
    uint32_t toured = frame < 0 ? settings.assets * (settings.warm + frame) / settings.warm : settings.assets;
    load_textures(settings.textures + toured + since * settings.texture_rate / 60);
    load_shaders(settings.shaders + since * settings.shader_rate / 60);
}

static Inputs place(uint32_t object, uint32_t objects, int frame) {
    float turn = noise(object, 0) + frame / 600.f, size = (0.6f + noise(object, 1)) / __builtin_sqrtf(objects);
    float along = size * wave(turn), across = size * wave(turn + 0.25f);
    float x = 2 * noise(object, 2) - 1 + 0.05f * wave(turn), y = 2 * noise(object, 3) - 1,
          z = 0.1f + 0.8f * noise(object, 4);
    return (Inputs){{
        {along, -across, 0, x},
        {across, along, 0, y},
        {0, 0, -0.02f, z},
        {0.7f + 0.3f * noise(object, 5), 0.7f + 0.3f * noise(object, 6), 1, turn},
        {0.125f, 0.125f, 0.25f, 0.25f},
        {0.5f, 0.5f + noise(object, 7), 3},
    }};
}

static void draw_objects(uint32_t objects, int frame, bool is_shadow) {
    uint32_t age = frame + settings.warm, oldest = texture_count - settings.textures;
    for (uint32_t number = 0; number < objects; number++) {
        uint32_t object = (number + 37 * age) % objects;
        Inputs inputs = place(object, objects, frame);
        for (uint32_t layer = 0; layer < 2 && !is_shadow; layer++)
            inputs.textures[layer] = textures[(oldest + (object * (1 + 6 * layer) + age) % settings.textures) % slots];
        draw(is_shadow ? shadow : surfaces[object / RUN % settings.shaders], meshes[object % MESHES], &inputs);
    }
}

static void light_tile(uint32_t tile, int frame) {
    uint32_t width = settings.width, height = settings.height, column = tile % TILES_WIDE, row = tile / TILES_WIDE;
    uint32_t left = width * column / TILES_WIDE, right = width * (column + 1) / TILES_WIDE;
    uint32_t top = height * row / TILES_HIGH, bottom = height * (row + 1) / TILES_HIGH;
    Inputs inputs = {{{left, top, right, bottom}, {1.f / width, 1.f / height, shadow_side}},
                     {albedo, normals, depths, shadow_map}};
    for (int number = 2; number < 6; number++) {
        float x = 0.5f + wave(noise(number, 0) + frame / 500.f) / 2, strength = 0.8f + 0.2f * noise(tile, number);
        memcpy(inputs.constants[number], (float[]){x, noise(number, 1), -0.1f, strength}, sizeof *inputs.constants);
    }
    dispatch(light, (right - left + 7) / 8, (bottom - top + 7) / 8, &inputs);
}

static void measure_exposure(int frame) {
    if (frame + settings.warm >= FRAMES_IN_FLIGHT) {
        const uint32_t *results = frame_results();
        for (int index = 0; index < RESULTS; index++) brightness += results[index];
    }
    compute_begin(NULL);
    dispatch(measure, 16, 16, &(Inputs){{{settings.width / 128.f, settings.height / 128.f}}, {lit}});
    stage_end();
}

void world_draw(int frame) {
    uint32_t shadows = settings.draws / 5;
    stream(frame);
    pass_begin(NULL, NULL, shadow_map);
    draw_objects(shadows, frame, true);
    stage_end();
    pass_begin(albedo, normals, depths);
    draw_objects(settings.draws - shadows - 1, frame, false);
    stage_end();
    compute_begin(lit);
    for (uint32_t tile = 0; tile < TILES_WIDE * TILES_HIGH; tile++) light_tile(tile, frame);
    stage_end();
    if (settings.reads_back) measure_exposure(frame);
    pass_begin(NULL, NULL, NULL);
    draw(post, screen, &(Inputs){{{1.f / settings.width, 1.f / settings.height}}, {lit}});
    stage_end();
}

void world_report(void) { printf("brightness %llu\n", (unsigned long long)brightness); }
