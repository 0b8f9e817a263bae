/* Draws a scene, and prints `NAME VALUE` lines of what it measured.
 *
 * The first argument is the file that gets one more frame, as packed rows of blue, green, red and alpha. The others are
 * settings. */
#include <stdlib.h>
#include <string.h>

#include "../bench.h"
#include "scene.h"

Settings settings = {
    .width = 3840, .height = 2160, .warm = 60, .frames = 240, .draws = 5000, .textures = 2000, .shaders = 300};

static void set(const char *argument) {
#define SETTING(name) {#name "=", &settings.name}
    const struct {
        const char *name;
        uint32_t *value;
    } all[] = {
        SETTING(width),        SETTING(height),      SETTING(warm),     SETTING(frames),
        SETTING(sprites),      SETTING(draws),       SETTING(textures), SETTING(shaders),
        SETTING(texture_rate), SETTING(shader_rate), SETTING(assets),   SETTING(reads_back),
    };
    for (size_t index = 0; index < sizeof all / sizeof *all; index++) {
        size_t length = strlen(all[index].name);
        if (strncmp(argument, all[index].name, length) == 0) return (void)(*all[index].value = atoi(argument + length));
    }
    fprintf(stderr, "%s is no setting\n", argument), exit(2);
}

static void draw_frame(int frame) {
    (settings.sprites ? sprites_draw : world_draw)(frame);
    frame_end();
}

static bool write_picture(const char *path) {
    FILE *file = fopen(path, "wb");
    for (uint32_t y = 0; file && y < settings.height; y++) fwrite(picture_row(y), 4, settings.width, file);
    return file && fclose(file) == 0;
}

int main(int count, char **arguments) {
    for (int index = 2; index < count; index++) set(arguments[index]);
    double start = nanoseconds(), *starts = calloc(settings.frames + 1, sizeof *starts);
    renderer_open(settings.width, settings.height, (settings.sprites ?: settings.draws) + 256);
    (settings.sprites ? sprites_open : world_open)();
    for (int frame = -settings.warm; frame < 0; frame++) frame_begin(), draw_frame(frame);
    renderer_report(0);
    for (uint32_t frame = 0;; frame++) {
        frame_begin();
        starts[frame] = nanoseconds();
        if (frame == settings.frames) break;
        draw_frame(frame);
    }
    renderer_report(settings.frames);
    picture_request();
    draw_frame(settings.frames);
    printf("loading_ms %f\n", (starts[0] - start) / 1e6);
    for (uint32_t frame = 0; frame < settings.frames; frame++)
        printf("frame_ms %f\n", (starts[frame + 1] - starts[frame]) / 1e6);
    world_report();
    return !write_picture(arguments[1]);
}
