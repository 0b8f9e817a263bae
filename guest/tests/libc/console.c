/* What has no native twin: the heaps, wide strings, and the entry points of the console's own headers. */
#include "twin.h"

#include <assert.h>
#include <dirent.h>
#include <locale.h>
#include <pthread.h>
#include <sce/mspace.h>
#include <setjmp.h>
#include <sys/stat.h>
#include <wchar.h>

typedef struct {
    unsigned char *bytes;
    size_t size;
} Block;

static void check_block(Block block) {
    for (size_t i = 0; i < block.size; i += 1 + i / 64) assert(block.bytes[i] == (unsigned char)block.size);
}

/* Threads swap blocks through these, so that each frees what others allocated. */
static Block *_Atomic slots[512];

static void *churn(void *seed) {
    unsigned state = (uintptr_t)seed;
    for (int i = 0; i < 40000; i++) {
        Block *block = __c11_atomic_exchange(&slots[rand_r(&state) % COUNT(slots)], NULL, __ATOMIC_ACQ_REL);
        if (!block) block = calloc(1, sizeof *block);
        size_t size = 1 + rand_r(&state) % (4 << rand_r(&state) % 14), align = 32 << rand_r(&state) % 8;
        check_block(*block);
        if (i % 3) {
            block->bytes = realloc(block->bytes, size);
            assert(!block->size || block->bytes[(size < block->size ? size : block->size) - 1] == (unsigned char)block->size);
        } else {
            free(block->bytes);
            assert((uintptr_t)(block->bytes = memalign(align, size)) % align == 0);
        }
        assert((uintptr_t)block->bytes % 32 == 0 && malloc_usable_size(block->bytes) >= size);
        memset(block->bytes, size, block->size = size);
        if ((block = __c11_atomic_exchange(&slots[rand_r(&state) % COUNT(slots)], block, __ATOMIC_ACQ_REL)))
            check_block(*block), free(block->bytes), free(block);
    }
    return NULL;
}

static void heap(void) {
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT(threads); i++) assert(pthread_create(&threads[i], NULL, churn, (void *)i) == 0);
    for (size_t i = 0; i < COUNT(threads); i++) pthread_join(threads[i], NULL);

    char *huge = calloc(1, 100 << 20);
    assert(huge[0] == 0 && huge[(100 << 20) - 1] == 0);
    huge[5] = 5;
    assert((huge = realloc(huge, 2000))[5] == 5);
    assert(!malloc(-1) && errno == ENOMEM && !calloc(1ull << 40, 1ull << 40) && !realloc(huge, 1ull << 39));
    assert(posix_memalign((void **)&huge, 24, 8) == EINVAL && huge[5] == 5);
}

static void mspaces(void) {
    static _Alignas(8) unsigned char memory[1 << 18];
    SceLibcMspace space = sceLibcMspaceCreate("test", memory, sizeof memory, 0);
    Block blocks[200] = {0};
    int refusals = 0;
    for (int i = 0; i < 20000; i++) {
        Block *block = &PICK(blocks);
        size_t size = 1 + next_random() % 4000, align = 1 << next_random() % 10;
        check_block(*block);
        unsigned char *moved = sceLibcMspaceReallocalign(space, block->bytes, align, size);
        refusals += !moved;
        if (!moved) continue;
        assert(moved > memory && moved + size <= memory + sizeof memory && (uintptr_t)moved % align == 0);
        *block = (Block){memset(moved, size, size), size};
    }
    assert(refusals > 0 && !sceLibcMspaceIsHeapEmpty(space));
    for (size_t i = 0; i < COUNT(blocks); i++) assert(sceLibcMspaceFree(space, blocks[i].bytes) == 0);
    SceLibcMallocManagedSize sizes = {sizeof sizes, 1};
    assert(sceLibcMspaceMallocStats(space, &sizes) == 0 && sizes.currentInuseSize == 0 && sizes.maxInuseSize > 200000);

    /* Everything has merged again. */
    void *all = sceLibcMspaceCalloc(space, 1, sizeof memory - 256);
    assert(all && sceLibcMspaceFree(space, all) == 0 && sceLibcMspaceFree(space, all) != 0);
    assert(sceLibcMspaceDestroy(space) == 0 && !sceLibcMspaceMalloc(space, 1));
}

static void text(void) {
    wchar_t wide[16];
    char narrow[16];
    assert(mbstowcs(wide, "aé😀", 16) == 4 && wcscmp(wide, L"aé😀") == 0 && wcschr(wide, L'é') == wide + 1);
    assert(wcstombs(narrow, wide, 6) == 3 && wcstombs(NULL, wide, 0) == 7 && mbstowcs(wide, "\xff", 16) == -1);
    assert(snprintf(narrow, sizeof narrow, "%.2ls|%lc", L"aé", L'é') == 4 && strcmp(narrow, "a|é") == 0);
    assert(swprintf(wide, 16, L"%ls=%d", L"日本", 2) == 4 && wcsstr(wcscat(wide, L"!"), L"=2!") == wide + 2);
    assert(mbtowc(wide, "日本", 6) == 3 && wide[0] == L'日' && mblen("日", 2) == -1 && wctomb(narrow, L'é') == 2);

    assert(strlcpy(narrow, "abcdef", 4) == 6 && strlcat(narrow, "xyz", 6) == 6 && strcmp(narrow, "abcxy") == 0);
    assert(strcpy_s(narrow, 4, "abc") == 0 && strcat_s(narrow, 4, "d") == ERANGE && narrow[0] == 0);
    assert(strncpy_s(narrow, 4, "abcdef", 3) == 0 && memcpy_s(narrow, 2, "abc", 3) == ERANGE && narrow[1] == 0);

    const short *_Getpctype(void), *_Getptoupper(void);
    assert(_Getpctype()['\t'] == 0x4c0 && _Getpctype()['a'] == 0x11 && _Getpctype()[EOF] == 0 && _Getptoupper()['q'] == 'Q');
    assert(!setlocale(LC_ALL, "fr_FR") && strcmp(setlocale(LC_ALL, ""), "C") == 0 && *localeconv()->decimal_point == '.');
    assert(!getenv("PATH") && setenv("A", "1", 0) == 0 && setenv("A", "2", 0) == 0 && *getenv("A") == '1');
}

static void directories(void) {
    char name[] = "/temp0/list/XXXXXX";
    assert(mkdir("/temp0/list", 0777) == 0);
    for (int i = 0; i < 300; i++) assert(fclose(fdopen(mkstemp(strcpy(name, "/temp0/list/XXXXXX")), "w")) == 0);
    DIR *directory = opendir("/temp0/list");
    for (int pass = 0; pass < 2; pass++, rewinddir(directory)) {
        int files = 0;
        for (struct dirent *entry; (entry = readdir(directory));) files += entry->d_type == DT_REG;
        assert(files == 300);
    }
    assert(closedir(directory) == 0 && !opendir(name) && errno == ENOTDIR);
}

static jmp_buf escape;

static int jump_out(const void *a, const void *b) { longjmp(escape, 0); }

/* Each jump abandons a call of ours, which must not use up anything. */
static void jumps(void) {
    static int pair[2], count;
    assert(setjmp(escape) == (count > 0));
    if (++count < 20000) qsort(pair, 2, sizeof *pair, jump_out);
    assert(count == 20000);
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "double-free") == 0) free(*argv = malloc(8)), free(*argv);
    assert(argc == 1);
    heap(), mspaces(), text(), directories(), jumps();
    puts("ok");
}
