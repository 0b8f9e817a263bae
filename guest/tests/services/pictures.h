/* The libraries of pictures, and Zlib. */
#pragma once

#include <stdint.h>

typedef struct {
    const void *png;
    void *image;
    uint32_t png_size, image_size;
    uint16_t format, alpha;
    uint32_t pitch;
} PngJob;

typedef struct {
    const void *jpeg;
    void *image, *coefficients;
    uint32_t jpeg_size, image_size, coefficients_size;
    uint16_t mode, shrink, format, alpha;
    uint32_t pitch;
} JpegJob;

/* `settings` differ between the two encoders. */
typedef struct {
    const void *image;
    void *file;
    uint32_t image_size, file_size, width, height, pitch;
    uint16_t format, settings[5];
} EncodingJob;

int scePngDecCreate(const uint32_t options[3], void *memory, uint32_t size, void **decoder), scePngDecDelete(void *);
int scePngDecDecode(void *decoder, const PngJob *, uint32_t header[4]);
int sceJpegDecCreate(const uint32_t options[3], void *memory, uint32_t size, void **decoder), sceJpegDecDelete(void *);
int sceJpegDecDecode(void *decoder, const JpegJob *, uint32_t header[9]);
int scePngEncCreate(const uint32_t options[4], void *memory, uint32_t size, void **encoder);
int scePngEncEncode(void *encoder, const EncodingJob *, uint32_t written[2]);
int sceJpegEncCreate(const uint32_t options[2], void *memory, uint32_t size, void **encoder);
int sceJpegEncEncode(void *encoder, const EncodingJob *, uint32_t written[2]);
int sceZlibInitialize(void *, uint32_t), sceZlibFinalize(void), sceZlibInflate(const void *, uint32_t, void *, uint32_t, uint64_t *request);
int sceZlibWaitForDone(uint64_t *request, const uint32_t *microseconds), sceZlibGetResult(uint64_t request, uint32_t *size, int *status);
