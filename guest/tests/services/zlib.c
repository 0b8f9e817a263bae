/* Prints what a.z inflates to. */
#include <assert.h>
#include <stdio.h>

#include "pictures.h"

static char packed[1 << 16], text[1 << 16];

static int inflate(uint32_t size, uint32_t room) {
    uint64_t request, done;
    int status;
    assert(sceZlibInflate(packed, size, text, room, &request) == 0 && sceZlibWaitForDone(&done, NULL) == 0 && done == request);
    assert(sceZlibGetResult(request, &size, &status) == 0);
    return status ? status : size;
}

int main(void) {
    uint32_t size = fread(packed, 1, sizeof packed, fopen("a.z", "rb"));
    assert(sceZlibInitialize(NULL, 0) == 0 && sceZlibWaitForDone(&(uint64_t){0}, &(uint32_t){100}) == (int)0x81120027);
    assert(inflate(size, 10) == (int)0x8112001c && inflate(size / 2, sizeof text) == (int)0x811200ff);
    fwrite(text, 1, inflate(size, sizeof text), stdout);
    assert(sceZlibFinalize() == 0 && sceZlibFinalize() < 0);
}
