/* The left stick or the direction buttons move the camera, L1 and R1 zoom, Cross changes the colour, and Options
 * quits. Everything moves by frames, so a recording of the pad always gives the same pictures. */
#include <math.h>
#include <sce/pad.h>
#include <sce/system_service.h>
#include <stdio.h>

#include "demo.h"

enum { WIDTH = 1280, HEIGHT = 720, DEAD_ZONE = 16 };

extern const char sky_vertex[], sky_pixel[], surface_vertex[], surface_pixel[];
extern const size_t sky_vertex_size, sky_pixel_size, surface_vertex_size, surface_pixel_size;

static const Vector COLORS[] = {{1, 0.45f, 0.1f}, {0.1f, 0.8f, 0.65f}, {0.9f, 0.15f, 0.4f}, {0.45f, 0.5f, 1}};
static const Vector SUN = {-0.45f, 0.77f, 0.45f};

/* As in shaders/surface.c. */
typedef struct {
    GpuImageDescriptor image;
    GpuDescriptor sampler, vertices;
    Matrix to_world, to_clip;
    Vector eye, sun, color;
    float shadow;
} Surface;

typedef struct {
    float yaw, pitch, distance;
    unsigned color;
    uint32_t buttons;
} Player;

static float axis(uint8_t stick, uint32_t buttons, uint32_t less, uint32_t more) {
    int tilt = stick - 128;
    return (tilt * tilt > DEAD_ZONE * DEAD_ZONE ? tilt / 128.f : 0) + !!(buttons & more) - !!(buttons & less);
}

static float clamp(float value, float least, float most) { return fminf(fmaxf(value, least), most); }

static void steer(Player *player, int pad) {
    ScePadData state;
    if (scePadReadState(pad, &state) < 0) return;
    uint32_t held = state.buttons, pressed = held & ~player->buttons;
    float down = axis(state.leftStick.y, held, SCE_PAD_BUTTON_UP, SCE_PAD_BUTTON_DOWN);
    float away = axis(state.rightStick.y, held, SCE_PAD_BUTTON_R1, SCE_PAD_BUTTON_L1);
    player->yaw += 0.04f * axis(state.leftStick.x, held, SCE_PAD_BUTTON_LEFT, SCE_PAD_BUTTON_RIGHT);
    player->pitch = clamp(player->pitch - 0.02f * down, 0, 1.4f);
    player->distance = clamp(player->distance + 0.08f * away, 3.5f, 14);
    player->buttons = held;
    if (pressed & SCE_PAD_BUTTON_CROSS) music_ring(10 + ++player->color % 4);
}

static void draw(GpuFrame *frame, Surface *surface, const Mesh *mesh, const GpuImage *texture) {
    surface->image = gpu_describe_image(texture), surface->vertices = mesh->vertices;
    gpu_use_constants(&frame->commands, gpu_frame_copy(frame, surface, sizeof *surface));
    sceAgcDcbDrawIndex(&frame->commands, mesh->index_count, mesh->indices, 0);
}

static void draw_scene(GpuFrame *frame, const Player *player) {
    static Mesh knot, floor;
    static GpuImage scales, tiles;
    if (!knot.indices) knot = make_knot(), floor = make_floor(), scales = make_scales(), tiles = make_tiles();

    Matrix orbit = multiply(rotation(0, player->pitch), rotation(1, -player->yaw));
    Matrix back = multiply(rotation(1, player->yaw), rotation(0, -player->pitch));
    Matrix view = multiply(translation(0, 0, -player->distance), orbit);
    float time = frame->number / 60.f;
    Surface surface = {
        .sampler = gpu_describe_sampler(true),
        .to_world = multiply(rotation(1, 0.6f * time), rotation(0, 0.37f * time)),
        .to_clip = multiply(perspective(2.4f, (float)WIDTH / HEIGHT), view),
        .eye = apply(back, (Vector){0, 0, player->distance, 1}),
        .sun = SUN,
        .color = COLORS[player->color % 4],
    };
    sceAgcDcbSetIndexSize(&frame->commands, SCE_AGC_INDEX_16, 0);
    draw(frame, &surface, &knot, &scales);

    /* The shadow is the knot again, flattened along the sunlight to just above the floor. */
    const float height = -2.2f, above = height + 0.01f;
    Vector slope = SUN / SUN.y;
    Matrix flatten = translation(slope.x * above, above, slope.z * above);
    flatten.columns[1] = (Vector){-slope.x, 0, -slope.z, 0};
    surface.to_world = multiply(flatten, surface.to_world), surface.color = (Vector){0.3f, 0.36f, 0.5f};
    surface.shadow = 1;
    draw(frame, &surface, &knot, &tiles);
    surface.to_world = translation(0, height, 0), surface.shadow = 0;
    draw(frame, &surface, &floor, &tiles);
}

int main(void) {
    GpuDisplay *display = gpu_display_open(WIDTH, HEIGHT, GPU_TILED);
    GpuImage depth = gpu_image(WIDTH, HEIGHT, 1, GPU_DEPTH);
    GpuPipeline *sky = gpu_pipeline(sky_vertex, sky_vertex_size, sky_pixel, sky_pixel_size, SCE_AGC_TRIANGLES);
    GpuPipeline *surfaces =
        gpu_pipeline(surface_vertex, surface_vertex_size, surface_pixel, surface_pixel_size, SCE_AGC_TRIANGLES);
    SceUserServiceUserId user;
    sceUserServiceInitialize(NULL);
    sceUserServiceGetInitialUser(&user);
    scePadInit();
    int pad = scePadOpen(user, 0, 0, NULL);
    music_start();
    sceSystemServiceHideSplashScreen();
    puts("Left stick or direction buttons: move. L1, R1: zoom. Cross: colour. Options: quit.");

    for (Player player = {.pitch = 0.25f, .distance = 7.5f}; !(player.buttons & SCE_PAD_BUTTON_OPTIONS);) {
        GpuFrame *frame = gpu_frame_begin(display);
        SceAgcCommandBuffer *commands = &frame->commands;
        steer(&player, pad);
        gpu_use_targets(commands, frame->image, &depth);
        /* The sky lies at the far plane, so drawing it clears both targets. */
        gpu_use_depth_test(commands, GPU_DEPTH_ALWAYS);
        gpu_use_pipeline(commands, sky);
        gpu_use_constants(commands, gpu_frame_copy(frame, &player.pitch, sizeof player.pitch));
        sceAgcDcbDrawIndexAuto(commands, 3, 0);
        gpu_use_depth_test(commands, GPU_DEPTH_LESS);
        gpu_use_pipeline(commands, surfaces);
        draw_scene(frame, &player);
        gpu_frame_submit(display);
    }
}
