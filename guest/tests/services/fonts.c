/* Prints the coverage of a letter of a.ttf, a pixel on each line, and lays out a string in the system's font. */
#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef void *Handle;

typedef struct {
    float width, height, left, top, advance, vertical[3];
} Metrics;

typedef struct {
    uint64_t reserved;
    const char *start, *end, *current;
    void *rest[8];
} Source;

typedef struct {
    float x, y, advance[2];
    Handle font;
    uint32_t profile, code;
} Step;

int sceFontCreateLibrary(void *, void *, Handle *), sceFontDestroyLibrary(Handle *), sceFontCreateRenderer(void *, void *, Handle *);
int sceFontOpenFontMemory(Handle, const void *, uint32_t, void *, Handle *), sceFontOpenFontSet(Handle, uint32_t, uint32_t, void *, Handle *);
int sceFontOpenFontFile(Handle, const char *, uint32_t, void *, Handle *), sceFontCloseFont(Handle), sceFontBindRenderer(Handle, Handle);
int sceFontSetScalePixel(Handle, float, float), sceFontGetCharGlyphMetrics(Handle, uint32_t, Metrics *);
int sceFontRenderCharGlyphImageHorizontal(Handle, uint32_t, void *surface, float, float, Metrics *, void *);
void sceFontRenderSurfaceInit(void *, void *, int, int, int, int), sceFontRenderSurfaceSetScissor(void *, int, int, int, int);
void *sceFontSelectLibraryFt(int), *sceFontSelectRendererFt(int);
int sceFontTextSourceInit(Source *, const void *, uint32_t, int (*)(Source *, void **, uint64_t *), void *);
int sceFontTextSourceSetDefaultFont(Source *, Handle), sceFontCreateString(void *, Source *, void *, Handle *), sceFontDestroyString(Handle *);
int sceFontWritingInit(void *, Handle, void *), sceFontWritingGetRenderMetrics(void *, float[6]);
const Step *sceFontWritingRefersRenderStep(void *);

enum { SIDE = 200 };

static Handle library, renderer;
static uint8_t file[4 << 20], pixels[SIDE][SIDE];
static uint64_t surface[16];

static int ink(int first_column, int end) {
    int sum = 0;
    for (int y = 0; y < SIDE; y++)
        for (int x = first_column; x < end; x++) sum += pixels[y][x];
    return sum;
}

static int next_character(Source *source, void **order, uint64_t *result) {
    *order = (void *)source->current, result[0] = 0, result[1] = *source->current++;
    return result[1] != 0;
}

static void system_font(void) {
    Handle font, string;
    Source source;
    uint64_t writing[32];
    float extent[6], pen = 0;
    const char *text = "Start game";
    assert(sceFontOpenFontSet(library, 0x18070044, 1, NULL, &font) == 0 && sceFontSetScalePixel(font, 30, 30) == 0);
    assert(sceFontBindRenderer(font, renderer) == 0 && sceFontTextSourceInit(&source, text, 0, next_character, NULL) == 0);
    assert(sceFontTextSourceSetDefaultFont(&source, font) == 0 && sceFontCreateString(NULL, &source, NULL, &string) == 0);
    assert(sceFontWritingInit(writing, string, NULL) == 0 && sceFontWritingGetRenderMetrics(writing, extent) == 0);
    sceFontRenderSurfaceSetScissor(surface, 0, 0, 50, SIDE);
    for (const Step *step; (step = sceFontWritingRefersRenderStep(writing)); pen += step->advance[0]) {
        assert(step->code == *text++ && step->x == pen);
        assert(sceFontRenderCharGlyphImageHorizontal(step->font, step->code, surface, step->x, 50, NULL, NULL) == 0);
    }
    assert(!*text && pen > 100 && fabsf(extent[0] - pen) < 0.01f && ink(0, 50) > 0 && ink(50, SIDE) == 0);
    assert(sceFontDestroyString(&string) == 0 && !string);
}

int main(void) {
    Handle font;
    Metrics measured, drawn;
    uint32_t size = fread(file, 1, sizeof file, fopen("a.ttf", "rb"));
    assert(sceFontCreateLibrary(NULL, sceFontSelectLibraryFt(0), &library) == 0);
    assert(sceFontCreateRenderer(NULL, sceFontSelectRendererFt(0), &renderer) == 0);
    sceFontRenderSurfaceInit(surface, pixels, SIDE, 1, SIDE, SIDE);

    /* A font that is cut short is refused, or lacks glyphs. */
    assert(sceFontOpenFontMemory(library, file, 100, NULL, &font) == (int)0x80460019 && !font);
    for (uint32_t part = 1000; part < size; part *= 2)
        if (sceFontOpenFontMemory(library, file, part, NULL, &font) == 0)
            sceFontGetCharGlyphMetrics(font, 'g', &measured), assert(sceFontCloseFont(font) == 0);

    assert(sceFontOpenFontFile(library, "/app0/a.ttf", 1, NULL, &font) == 0 && sceFontSetScalePixel(font, 160, 160) == 0);
    assert(sceFontRenderCharGlyphImageHorizontal(font, 'g', surface, 40, 140, NULL, NULL) == (int)0x80460061);
    assert(sceFontBindRenderer(font, renderer) == 0 && sceFontGetCharGlyphMetrics(font, 'g', &measured) == 0);
    assert(sceFontRenderCharGlyphImageHorizontal(font, 'g', surface, 40, 140, &drawn, NULL) == 0 && !memcmp(&drawn, &measured, sizeof drawn));
    assert(ink(0, 40 + drawn.left - 1) == 0 && ink(40 + drawn.left + drawn.width + 1, SIDE) == 0);
    for (int i = 0; i < sizeof pixels; i++) printf("%d\n", pixels[i / SIDE][i % SIDE]);

    memset(pixels, 0, sizeof pixels);
    system_font();
    assert(sceFontCloseFont(font) == 0 && sceFontCloseFont(font) == (int)0x80460005 && sceFontDestroyLibrary(&library) == 0);
}
