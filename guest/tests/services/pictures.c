/* Decodes a.png, in both orders and with padded rows, compares it with a.rgba, and prints its size. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "pictures.h"

static uint8_t png[1 << 16], expected[1 << 16], image[1 << 16], work[64];

int main(void) {
    uint32_t size = fread(png, 1, sizeof png, fopen("a.png", "rb")), header[4];
    void *decoder;
    assert(fread(expected, 1, sizeof expected, fopen("a.rgba", "rb")) > 0);
    assert(scePngDecCreate((uint32_t[]){12, 1, 4096}, work, sizeof work, &decoder) == 0);
    for (int swaps = 0; swaps < 2; swaps++) {
        PngJob job = {png, image, size, sizeof image, swaps, 255, swaps * 512};
        int dimensions = scePngDecDecode(decoder, &job, header);
        assert(dimensions == (header[0] << 16 | header[1]));
        uint32_t row = header[0] * 4, pitch = swaps ? 512 : row;
        /* Sixteen bits may be rounded either way. */
        for (uint32_t i = 0; i < row * header[1]; i++)
            assert(abs(image[i / row * pitch + (i % row ^ (swaps && i % 2 == 0 ? 2 : 0))] - expected[i]) <= ((header[2] >> 16) == 16));
    }
    assert(scePngDecDecode(decoder, &(PngJob){png, image, size, 100}, NULL) == (int)0x80690002);
    assert(scePngDecDecode(decoder, &(PngJob){png, image, size / 2, sizeof image}, NULL) < 0);
    assert(scePngDecDelete(decoder) == 0 && scePngDecDelete(decoder) == (int)0x80690004);
    printf("%u %u\n", header[0], header[1]);
}
