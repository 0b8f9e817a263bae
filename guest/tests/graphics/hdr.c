/* Flips a row of colours as PQ in BT.2020, and then as linear floats. The test gives both rows as arguments. */
#include <gpu.h>

#include "kernel/expect.h"

enum { SIDE = 64 };

int main(int argc, char **argv) {
    int video = sceVideoOutOpen(0xff, 0, 0, NULL), count = (argc - 1) / 6;
    uint32_t *deep = gpu_allocate(4 * SIDE * SIDE);
    _Float16 *linear = gpu_allocate(8 * SIDE * SIDE);
    for (int at = 0; at < 3 * count; at++) {
        deep[at / 3] |= atoi(argv[1 + at]) << at % 3 * 10;
        linear[at / 3 * 4 + at % 3] = (float)atof(argv[1 + 3 * count + at]);
    }
    const uint64_t formats[] = {SCE_VIDEO_OUT_FORMAT_R10G10B10A2_BT2020_PQ, SCE_VIDEO_OUT_FORMAT_R16G16B16A16_FLOAT};
    for (int index = 0; index < 2; index++) {
        SceVideoOutBufferAttribute2 attribute;
        SceVideoOutBuffers buffer = {index ? (void *)linear : deep};
        sceVideoOutSetBufferAttribute2(&attribute, formats[index], SCE_VIDEO_OUT_LINEAR, SIDE, SIDE, 0, 0, 0);
        OK(sceVideoOutRegisterBuffers2(video, index, index, &buffer, 1, &attribute, 0, NULL));
        OK(sceVideoOutSubmitFlip(video, index, SCE_VIDEO_OUT_FLIP_VSYNC, 0));
    }
}
