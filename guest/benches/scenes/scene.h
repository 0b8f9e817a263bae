/* The scenes, and what they share. */
#pragma once

#include "renderer.h"

/* Each is an argument, as NAME=NUMBER. */
typedef struct {
    uint32_t width, height;
    /* Frames before the measuring starts, and frames that are measured. */
    uint32_t warm, frames;
    /* If there are any sprites, they are the scene. */
    uint32_t sprites;
    uint32_t draws, textures, shaders;
    /* How many MiB of textures, and how many shaders, arrive in 60 frames. */
    uint32_t texture_rate, shader_rate;
    /* If not 0, so many textures stay in memory, and arrive from there. The warm-up uses them all. */
    uint32_t assets;
    uint32_t reads_back;
} Settings;

extern Settings settings;

/* Frames count from the first that is measured. */
void sprites_open(void), sprites_draw(int frame);
void world_open(void), world_draw(int frame), world_report(void);

/* Contents repeat after this many textures. */
enum { ASSETS = 64 };
const uint32_t *asset(uint32_t number);
/* A number from 0 to 1 that depends on both. */
float noise(uint32_t thing, uint32_t property);
/* A wave from -1 to 1 with a period of 1, which every C library computes alike. */
float wave(float phase);
/* The square from -1 to 1, with `cells` along each side, raised into a dome. */
Mesh dome(uint32_t cells);
