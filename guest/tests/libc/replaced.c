/* A title that names its own allocator in its process parameters. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char pool[4096], *next;
static void *freed;

static int start(void) { return next = pool, 0; }
static int finish(void) { return puts("finished"); }
static void *take(size_t size) { return next += size, next - size; }
static void give_back(void *block) { freed = block; }

static const void *const table[14] = {(void *)sizeof table, (void *)1, start, finish, take, give_back};
const void *const sceLibcParam[7] = {(void *)sizeof sceLibcParam, [6] = table};

int main(void) {
    assert(malloc(10) == pool && strdup("text") == pool + 10);
    free(pool);
    assert(freed == pool);
}
