/* Blended sprites over a backdrop. Every vertex and constant is new in each frame. */
#include "scene.h"

enum { PICTURES = 32 };

static Program *program;
static Texture *pictures[PICTURES];
static Mesh square;

void sprites_open(void) {
    program = program_new(SPRITE, 0, 0);
    square = dome(1);
    for (int number = 0; number < PICTURES; number++) texture_fill(pictures[number] = texture_new(), asset(number));
}

void sprites_draw(int frame) {
    pass_begin(NULL, NULL, NULL);
    for (uint32_t sprite = 0; sprite < settings.sprites; sprite++) {
        float turn = noise(sprite, 0) + frame / 240.f, size = sprite ? 0.02f + 0.04f * noise(sprite, 1) : 2;
        float along = size * wave(turn), across = size * wave(turn + 0.25f);
        Vertex corners[4];
        for (int corner = 0; corner < 4; corner++) {
            float u = corner & 1, v = corner >> 1, x = 2 * u - 1, y = 2 * v - 1, opacity = sprite ? 0.5f + u / 2 : 1;
            corners[corner] =
                (Vertex){{x * along - y * across, x * across + y * along, 0, 1}, {u / 4, v / 4}, {1, 1, 1, opacity}};
        }
        float reach = sprite > 0, glow = 0.9f + 0.1f * wave(turn);
        Inputs inputs = {
            {{reach * wave(noise(sprite, 2) + frame / 900.f), reach * (2 * noise(sprite, 3) - 1)}, {glow, glow, 1, 1}},
            {pictures[sprite % PICTURES]},
        };
        draw(program, mesh_with(square, corners), &inputs);
    }
    stage_end();
}
