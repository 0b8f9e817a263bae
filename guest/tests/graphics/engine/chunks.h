/* A command buffer that grows by callback, in chunks so small that every pass needs several. */
#pragma once

#include <gpu.h>

#include "kernel/expect.h"

enum { CHUNK_DWORDS = 48, CHUNKS = 64, JUMP_DWORDS = 4 };

typedef struct {
    SceAgcCommandBuffer commands;
    /* `entry` calls the first chunk, and each chunk chains to the next. */
    uint32_t entry[JUMP_DWORDS], chunks[CHUNKS][CHUNK_DWORDS], used, *last_jump;
} Chain;

/* A jump's length is known only once its chunk is full. */
static void close_chunk(Chain *chain) {
    SceAgcCommandBuffer *commands = &chain->commands;
    OK(sceAgcJumpPatchSetTarget(chain->last_jump, commands->start, commands->cursor - commands->start));
}

static bool grow(SceAgcCommandBuffer *commands, uint32_t dwords, void *user) {
    Chain *chain = user;
    commands->reserved = 0;
    uint32_t *jump = sceAgcDcbJump(commands, chain->used > 0, 0, NULL, 0);
    if (chain->used) close_chunk(chain);
    CHECK(chain->used < CHUNKS);
    uint32_t *next = chain->chunks[chain->used++];
    *commands = (SceAgcCommandBuffer){next, next + CHUNK_DWORDS, next, next + CHUNK_DWORDS, grow, chain, JUMP_DWORDS};
    chain->last_jump = jump;
    return true;
}

static SceAgcCommandBuffer *open_chain(Chain *chain) {
    uint32_t *entry = chain->entry;
    chain->commands = (SceAgcCommandBuffer){entry, entry + JUMP_DWORDS, entry, entry + JUMP_DWORDS, grow, chain, JUMP_DWORDS};
    chain->used = 0;
    return &chain->commands;
}
