/* Decodes a.bin in every way that the libraries offer, and compares the samples with those of a.f32.
 *
 * The arguments are AJM's number for the codec, the channels, two words of settings, and the samples to skip. With
 * one more, each packet of the file follows its 16-bit size. */
#include <math.h>
#include <string.h>

#include "load.h"

enum { MP3, ATRAC9, AAC, PARTIAL_INPUT = 8, NOT_ENOUGH_ROOM = 16 };
enum Encoding { I16, I32, F32 };

typedef struct {
    uint32_t status, internal, consumed, produced;
    uint64_t total, frames;
} Result;

typedef struct {
    uint32_t own_size;
    void *start;
    uint32_t size;
} Item;

int sceAjmInitialize(uint64_t, uint32_t *), sceAjmModuleRegister(uint32_t, uint32_t, uint64_t), sceAjmFinalize(uint32_t);
int sceAjmInstanceCreate(uint32_t, uint32_t, uint64_t, uint32_t *), sceAjmInstanceDestroy(uint32_t, uint32_t);
int sceAjmBatchInitialize(void *, size_t, void *), sceAjmBatchStart(uint32_t, void *, int, void *, uint32_t *);
int sceAjmBatchWait(uint32_t, uint32_t, uint32_t, void *), sceAjmBatchJobInitialize(void *, uint32_t, const void *, size_t, void *);
int sceAjmBatchJobSetGaplessDecode(void *, uint32_t, const void *, int, void *), sceAjmBatchJobGetInfo(void *, uint32_t, void *);
int sceAjmBatchJobDecode(void *, uint32_t, const void *, size_t, void *, size_t, Result *), sceAjmBatchJobClearContext(void *, uint32_t, void *);
int sceAjmBatchJobDecodeSplit(void *, uint32_t, const Bytes *, size_t, const Bytes *, size_t, Result *);
int sceAudiodecInitLibrary(uint32_t), sceAudiodecCreateDecoder(void *, uint32_t), sceAudiodecDecode(int, void *), sceAudiodecDeleteDecoder(int);

static uint32_t context, codec, channels, settings[3], skip, is_packed;
static Bytes file;
static const float *expected;
static size_t count;
static uint8_t *samples, jobs[256];
static uint64_t batch[5];

static void run(void) {
    uint32_t id;
    assert(sceAjmBatchStart(context, batch, 0, NULL, &id) == 0 && sceAjmBatchWait(context, id, -1, NULL) == 0);
    assert(sceAjmBatchInitialize(jobs, sizeof jobs, batch) == 0);
}

static void compare(enum Encoding encoding, size_t first, size_t end) {
    double power = 0;
    for (size_t i = first; i < end; i++) {
        float sample = encoding == I16 ? ((int16_t *)samples)[i] / 0x1p15f : encoding == I32 ? ((int32_t *)samples)[i] / 0x1p31f : ((float *)samples)[i];
        assert(fabsf(sample - expected[i]) < (encoding == I16 ? 0x1p-15f : 1e-6f));
        power += sample * sample;
    }
    assert(power / (end - first) > 1e-5);
}

/* The next piece to decode: a packet, or some bytes that end anywhere. */
static Bytes piece(size_t *at) {
    size_t size = is_packed ? *(uint16_t *)(file.bytes + (*at += 2) - 2) : 3001;
    return (Bytes){file.bytes + *at, size < file.size - *at ? size : file.size - *at};
}

static void with_ajm(enum Encoding encoding) {
    /* An ATRAC9 file's header has the settings, and AAC should come out with no delay. */
    uint64_t flags = channels | encoding << 7 | (codec == ATRAC9 ? 1ul << 32 : codec == AAC ? 1ul << 33 : 0);
    uint32_t instance, facts[8], width = encoding == I16 ? 2 : 4, length = count / channels;
    size_t at = 0, made = 0;
    Result result = {-1};
    assert(sceAjmInstanceCreate(context, codec, flags, &instance) == 0);
    assert(sceAjmBatchJobInitialize(batch, instance, settings, sizeof settings, &result) == 0);
    assert(sceAjmBatchJobSetGaplessDecode(batch, instance, (uint32_t[]){length, skip}, 1, facts) == 0 && result.status == -1);
    run();
    assert(result.status == 0);
    while (made < count * width) {
        Bytes in = piece(&at), out = {samples + made, 40000}, ins[] = {{in.bytes, 3}, {in.bytes + 3, in.size - 3}};
        if (encoding == I32) assert(sceAjmBatchJobDecodeSplit(batch, instance, ins, 2, (Bytes[]){{out.bytes, 999}, {out.bytes + 999, 39001}}, 2, &result) == 0);
        else assert(sceAjmBatchJobDecode(batch, instance, in.bytes, in.size, out.bytes, out.size, &result) == 0);
        run();
        assert(!(result.status & ~(PARTIAL_INPUT | NOT_ENOUGH_ROOM)) && result.frames > 0);
        at += result.consumed, made += result.produced;
    }
    assert(made == count * width && result.total == length);
    compare(encoding, 0, count);
    assert(sceAjmBatchJobGetInfo(batch, instance, facts) == 0 && sceAjmBatchJobClearContext(batch, instance, &result) == 0);
    run();
    assert(facts[2] == channels && facts[4] == 48000 && facts[5] == encoding);

    /* Whatever is made of bytes that are no sound, the decoder goes on. */
    for (size_t start = 0; start < 4000; start += 97) {
        assert(sceAjmBatchJobDecode(batch, instance, (char *)expected + start, 700, samples, 40000, &result) == 0);
        run();
        assert(result.consumed <= 700 && result.produced <= 40000);
    }
    assert(sceAjmInstanceDestroy(context, instance) == 0);
}

static void with_audiodec(void) {
    uint32_t kind = codec == MP3 ? 2 : codec == AAC ? 3 : 1, options[6] = {24, 1, settings[0], settings[1], channels}, facts[9];
    Item in = {24}, out = {24};
    void *control[] = {options, facts, &in, &out};
    int decoder = (sceAudiodecInitLibrary(kind), sceAudiodecCreateDecoder(control, kind));
    size_t at = codec == ATRAC9 ? 100 : 0, made = 0;
    for (; made < (count + skip * channels) * 2; at += in.size, made += out.size) {
        Bytes next = piece(&at);
        in.start = next.bytes, in.size = next.size, out.start = samples + made, out.size = 40000;
        assert(sceAudiodecDecode(decoder, control) == 0);
    }
    memmove(samples, samples + skip * channels * 2, count * 2);
    compare(I16, 0, count);
    assert(codec == MP3 ? facts[1] >> 21 == 0x7ff : facts[codec == AAC ? 2 : 1] == channels);
    in.size = 0;
    assert(sceAudiodecDecode(decoder, control) == (int)0x807f0011 && sceAudiodecDeleteDecoder(decoder) == 0);
}

int main(int argc, char **argv) {
    uint32_t *numbers[] = {&codec, &channels, settings, settings + 1, &skip};
    for (int i = 0; i < 5; i++) *numbers[i] = strtoul(argv[i + 1], NULL, 0);
    Bytes reference = load("a.f32");
    file = load("a.bin"), expected = (float *)reference.bytes, count = reference.size / 4, is_packed = argc > 6;
    samples = malloc(reference.size + 80000);
    assert(sceAjmInitialize(0, &context) == 0 && sceAjmModuleRegister(context, codec, 0) == 0);
    assert(sceAjmBatchInitialize(jobs, 63, batch) == 0 && sceAjmBatchJobGetInfo(batch, 0, NULL) == (int)0x80930012);
    assert(sceAjmBatchInitialize(jobs, sizeof jobs, batch) == 0);
    with_ajm(I16), with_ajm(I32), with_ajm(F32);
    if (codec <= AAC) with_audiodec();
    assert(sceAjmFinalize(context) == 0);
}
