/* From its usual base, this executable would lie over the page that Windows keeps at 0x7ffe0000. */
#include "expect.h"

static char vast[0x7fc00000];

int main(void) {
    volatile char *start = vast;
    for (long offset = 0; offset < sizeof vast; offset += 1 << 20) EXPECT(++start[offset], 1);
    CHECK(start + sizeof vast > (char *)0x7ffe0000);
}
