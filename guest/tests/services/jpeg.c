/* Decodes a.jpg and compares it with a.rgba. Then encodes that as both kinds of file, and prints each in hexadecimal. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pictures.h"

static uint8_t file[1 << 16], expected[1 << 16], image[1 << 16], work[64];

static void print(uint32_t size) {
    for (uint32_t i = 0; i < size; i++) printf("%02x", file[i]);
    puts("");
}

static void encode(uint32_t width, uint32_t height) {
    uint32_t written[2];
    void *encoder;
    EncodingJob job = {expected, file, sizeof expected, sizeof file, width, height, width * 4, 0, {19, 8, 0, 15, 6}};
    assert(scePngEncCreate((uint32_t[]){16, 0, width, 4}, work, sizeof work, &encoder) == 0);
    assert(scePngEncEncode(encoder, &job, written) == written[0] && written[1] == height);
    print(written[0]);
    job.file_size = written[0] - 1;
    assert(scePngEncEncode(encoder, &job, NULL) == (int)0x80690110);

    job = (EncodingJob){expected, file, sizeof expected, sizeof file, width, height, width * 4, 0, {0, 1}};
    assert(sceJpegEncCreate((uint32_t[]){8, 0}, work, sizeof work, &encoder) == 0 && sceJpegEncEncode(encoder, &job, written) == 0);
    print(written[0]);
}

int main(void) {
    uint32_t size = fread(file, 1, sizeof file, fopen("a.jpg", "rb")), header[9];
    uint32_t bytes = fread(expected, 1, sizeof expected, fopen("a.rgba", "rb")), error = 0;
    void *decoder;
    JpegJob job = {file, image, .jpeg_size = size, .image_size = sizeof image, .shrink = 1, .alpha = 255};
    assert(sceJpegDecCreate((uint32_t[]){12, 0, 4096}, work, sizeof work, &decoder) == 0);
    assert(sceJpegDecDecode(decoder, &job, header) == (header[0] << 16 | header[1]) && header[0] * header[1] * 4 == bytes);
    /* Decoders may round, and spread colour samples, in their own ways. */
    for (uint32_t i = 0; i < bytes; i++) error += abs(image[i] - expected[i]);
    assert(error < bytes);

    uint32_t row = header[0] * 4, mean = (expected[0] + expected[4] + expected[row] + expected[row + 4]) / 4;
    job.shrink = 2, job.format = 1;
    assert(sceJpegDecDecode(decoder, &job, NULL) == (header[0] / 2 << 16 | header[1] / 2) && abs(image[2] - (int)mean) < 4);
    job.image_size = 100;
    assert(sceJpegDecDecode(decoder, &job, NULL) == (int)0x80650002);
    for (job.image_size = sizeof image, job.jpeg_size = 0; job.jpeg_size < 150; job.jpeg_size += 7) assert(sceJpegDecDecode(decoder, &job, NULL) < 0);
    assert(sceJpegDecDelete(decoder) == 0 && sceJpegDecDecode(decoder, &job, NULL) == (int)0x80650004);
    encode(header[0], header[1]);
}
