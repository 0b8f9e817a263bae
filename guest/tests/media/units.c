/* Gives Videodec2 each access unit of a.bin, which is of the codec in the argument, and compares the pictures with a.nv12. */
#include <string.h>

#include "load.h"

enum { WIDTH = 320, HEIGHT = 180 };

typedef struct {
    uint64_t own_size;
    uint8_t is_valid, flags[3];
    uint32_t codec, width, pitch, height;
    uint8_t *start;
    uint64_t rest[2];
} Output;

int sceVideodec2QueryDecoderMemoryInfo(const void *, uint64_t *), sceVideodec2CreateDecoder(const void *, const void *, void **);
int sceVideodec2Decode(void *, const uint64_t *, uint64_t *, Output *), sceVideodec2Flush(void *, uint64_t *, Output *);
int sceVideodec2GetPictureInfo(const Output *, uint64_t *, void *), sceVideodec2Reset(void *), sceVideodec2DeleteDecoder(void *);

static Bytes expected;
static uint64_t pictures, labels;

static int check(const Output *out) {
    uint64_t facts[15] = {sizeof facts};
    if (!out->is_valid) return 0;
    assert(out->width == WIDTH && out->pitch == 512 && sceVideodec2GetPictureInfo(out, facts, NULL) == 0);
    assert(out->codec != 1 || (facts[5] & 0xffff) == (100 << 8 | (pictures == 0)));
    for (int y = 0; y < HEIGHT * 3 / 2; y++, expected.bytes += WIDTH)
        assert(!memcmp(out->start + (y < HEIGHT ? y : y - HEIGHT + out->height) * out->pitch, expected.bytes, WIDTH));
    labels |= 1ul << facts[2];
    return ++pictures;
}

int main(int argc, char **argv) {
    uint32_t codec = atoi(argv[1]), settings[18] = {72, 0, 1, codec, 0, 0, WIDTH, HEIGHT, -1, 1};
    uint64_t memory[9] = {72}, units = 0;
    const uint8_t delimiter[] = {0, 0, 0, 1, codec == 1 ? 9 : 0x46};
    Bytes file = load("a.bin");
    Output out = {sizeof out};
    void *decoder;
    assert(sceVideodec2QueryDecoderMemoryInfo(settings, memory) == 0 && sceVideodec2CreateDecoder(settings, memory, &decoder) == 0);
    uint64_t buffer[4] = {32, (uint64_t)malloc(memory[7]), memory[7]};
    expected = load("a.nv12");

    assert(sceVideodec2Decode(decoder, (uint64_t[6]){48, (uint64_t)file.bytes, 0}, buffer, &out) < 0);
    sceVideodec2Decode(decoder, (uint64_t[6]){48, (uint64_t)expected.bytes, 5000}, buffer, &out);
    assert(!out.is_valid && sceVideodec2Reset(decoder) == 0);
    for (size_t start = 0, end = 1; end <= file.size; end++) {
        if (end < file.size && (file.size - end < 5 || memcmp(file.bytes + end, delimiter, 5))) continue;
        assert(sceVideodec2Decode(decoder, (uint64_t[6]){48, (uint64_t)file.bytes + start, end - start, units++}, buffer, &out) == 0);
        check(&out), start = end;
    }
    do assert(sceVideodec2Flush(decoder, buffer, &out) == 0);
    while (check(&out));
    assert(labels == (1ul << units) - 1 && sceVideodec2DeleteDecoder(decoder) == 0);
    printf("%lu\n", pictures);
}
