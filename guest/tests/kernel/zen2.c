/* The instructions that Intel's processors lack, against their definitions. It passes natively on a Zen 2. */
#include <x86intrin.h>

#include "expect.h"

typedef uint64_t Pair __attribute__((vector_size(16)));

static uint64_t random_bits(void) {
    static uint64_t state = 1;
    return state ^= state << 13, state ^= state >> 7, state ^= state << 17;
}

static uint64_t mask(int length) { return length ? (1ul << length) - 1 : ~0ul; }
static uint64_t extracted(uint64_t from, int length, int index) { return from >> index & mask(length); }

static uint64_t inserted(uint64_t into, uint64_t from, int length, int index) {
    return (into & ~(mask(length) << index)) | (from & mask(length)) << index;
}

#define IMMEDIATE(length, index, target, source)                                        \
    do {                                                                                \
        uint64_t x = random_bits(), y = random_bits();                                  \
        register Pair a __asm__(target) = {x, y}, b __asm__(source) = {y, x};           \
        __asm__ volatile("insertq %3, %2, %1, %0; extrq %3, %2, %1"                     \
                         : "+x"(a), "+x"(b) : "i"(length), "i"(index));                 \
        uint64_t first = a[0], second = b[0];                                           \
        CHECK(first == inserted(x, y, length, index) && second == extracted(y, length, index)); \
    } while (0)

/* The register forms are shorter than a jump. Here the neighbours can move; there a jump table rules that out. */
__attribute__((noinline)) static Pair extract(Pair value, Pair control) { return _mm_extract_si64(value, control); }

__attribute__((naked)) static Pair insert_before_label(Pair value, Pair control) {
    __asm__("lea 1f(%rip), %rax; insertq %xmm1, %xmm0; 1: xchg %rax, %rdx; lea 2f(%rip), %rax; jmp *%rax; 2: ret");
}

static void sse4a(void) {
    for (int i = 0; i < 300; i++) {
        IMMEDIATE(0, 0, "xmm0", "xmm1");
        IMMEDIATE(1, 63, "xmm9", "xmm0");
        IMMEDIATE(24, 8, "xmm2", "xmm15");
        uint64_t x = random_bits(), y = random_bits();
        int index = random_bits() % 64, length = (1 + random_bits() % (64 - index)) % 64;
        uint64_t control = (random_bits() & ~0x3f3ful) | index << 8 | length;
        EXPECT(extract((Pair){x, y}, (Pair){control, y})[0], extracted(x, length, index));
        EXPECT(((Pair)_mm_insert_si64((Pair){x, x}, (Pair){y, control}))[0], inserted(x, y, length, index));
        EXPECT(insert_before_label((Pair){x, x}, (Pair){y, control})[0], inserted(x, y, length, index));
    }
    struct { float single[2]; double whole; } out = {{0, 7}, 0};
    __asm__ volatile("movntss %2, %0; movntsd %3, %1" : "=m"(out.single[0]), "=m"(out.whole) : "x"(1.5f), "x"(2.5));
    CHECK(out.single[0] == 1.5 && out.single[1] == 7 && out.whole == 2.5);
}

/* Nothing else may change: not the flags, the scratch registers, the red zone or the upper halves of the vectors. */
static void side_effects(void) {
    uint64_t r11, red_zone, upper;
    char carry;
    __asm__ volatile("mov $77, %%r11; mov %%r11, -8(%%rsp); vmovq %%r11, %%xmm0; vpbroadcastq %%xmm0, %%ymm0; stc\n"
                     "sha1msg1 %%xmm1, %%xmm0; insertq $8, $8, %%xmm1, %%xmm2; extrq %%xmm1, %%xmm0\n"
                     "mov %%r11, %0; mov -8(%%rsp), %1; vextracti128 $1, %%ymm0, %%xmm0; vmovq %%xmm0, %2"
                     : "=r"(r11), "=r"(red_zone), "=r"(upper), "=@ccc"(carry) : : "r11", "xmm0", "xmm2");
    CHECK(r11 == 77 && red_zone == 77 && upper == 77 && carry);
}

/* The one block of the message "abc", whose digests FIPS 180 gives. */
static const uint32_t block[16] __attribute__((aligned(16))) = {0x61626380, [15] = 24};

static void sha1(void) {
    __m128i words[20], start = _mm_set_epi32(0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476), abcd = start, before;
    __m128i e = _mm_set_epi32(0xc3d2e1f0, 0, 0, 0);
    for (int i = 0; i < 20; i++) {
        words[i] = i < 4 ? _mm_shuffle_epi32(((__m128i *)block)[i], 0x1b)
                         : _mm_sha1msg2_epu32(_mm_sha1msg1_epu32(words[i - 4], words[i - 3]) ^ words[i - 2], words[i - 1]);
        __m128i sum = i ? _mm_sha1nexte_epu32(before, words[i]) : _mm_add_epi32(e, words[0]);
        before = abcd;
        abcd = i < 5    ? _mm_sha1rnds4_epu32(abcd, sum, 0)
               : i < 10 ? _mm_sha1rnds4_epu32(abcd, sum, 1)
               : i < 15 ? _mm_sha1rnds4_epu32(abcd, sum, 2)
                        : _mm_sha1rnds4_epu32(abcd, sum, 3);
    }
    Pair digest = _mm_add_epi32(abcd, start);
    CHECK(digest[1] == 0xa9993e364706816a && digest[0] == 0xba3e25717850c26c);
    EXPECT(((Pair)_mm_sha1nexte_epu32(before, e))[1] >> 32, 0x9cd0d89d);
}

/* The first 32 bits of the fraction of the cube root of the nth prime. */
static uint32_t round_constant(int n) {
    uint64_t prime = 1, root = 0;
    for (int divisor; n >= 0; n -= (uint64_t)divisor == prime)
        for (prime++, divisor = 2; prime % divisor;) divisor++;
    for (uint64_t bit = 1ul << 35; bit; bit >>= 1)
        if ((__uint128_t)(root | bit) * (root | bit) * (root | bit) <= (__uint128_t)prime << 96) root |= bit;
    return root;
}

static void sha256(void) {
    const __m128i start[] = {_mm_set_epi32(0x6a09e667, 0xbb67ae85, 0x510e527f, 0x9b05688c),
                             _mm_set_epi32(0x3c6ef372, 0xa54ff53a, 0x1f83d9ab, 0x5be0cd19)};
    __m128i words[16], abef = start[0], cdgh = start[1];
    for (int i = 0; i < 16; i++) {
        words[i] = i < 4 ? ((__m128i *)block)[i]
                         : _mm_sha256msg2_epu32(_mm_add_epi32(_mm_sha256msg1_epu32(words[i - 4], words[i - 3]),
                                                              _mm_alignr_epi8(words[i - 1], words[i - 2], 4)),
                                                words[i - 1]);
        __m128i keyed = _mm_add_epi32(words[i], _mm_setr_epi32(round_constant(4 * i), round_constant(4 * i + 1),
                                                               round_constant(4 * i + 2), round_constant(4 * i + 3)));
        cdgh = _mm_sha256rnds2_epu32(cdgh, abef, keyed);
        abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_shuffle_epi32(keyed, 0x0e));
    }
    Pair first = _mm_add_epi32(abef, start[0]), second = _mm_add_epi32(cdgh, start[1]);
    CHECK(first[1] == 0xba7816bf8f01cfea && second[1] == 0x414140de5dae2223);
    CHECK(first[0] == 0xb00361a396177a9c && second[0] == 0xb410ff61f20015ad);
}

static void the_rest(void) {
    static char lines[192] __attribute__((aligned(64)));
    memset(lines, 1, sizeof lines);
    __asm__ volatile("clzero" : : "a"(lines + 100) : "memory");
    CHECK(lines[63] && !lines[64] && !lines[127] && lines[128]);
    _mm_clwb(lines), _mm_clflushopt(lines);
    _mm_monitorx(lines, 0, 0), _mm_mwaitx(2, 0, 100);
    CHECK(_rdpid_u32() < 1u << 24);

    uint64_t counts[3];
    for (int i = 0; i < 3; i++) {
        uint64_t low, high;
        char known;
        __asm__ volatile("rdpru" : "=a"(low), "=d"(high), "=@ccc"(known) : "c"(i == 2 ? 99 : 0));
        EXPECT(known, i < 2);
        counts[i] = high << 32 | low;
    }
    CHECK(counts[0] && counts[0] <= counts[1] && !counts[2]);
}

/* Thread-block accesses in code with no unwind table: one that is called, and one that only arithmetic reaches. */
__asm__(".text; called: xor %eax, %eax; mov %fs:0x10(%rax), %rax; ret\n"
        ".p2align 5; decoy: ret; .p2align 4; mov %fs:0x10, %rax; ret");
__attribute__((visibility("hidden"))) pthread_t called(void), decoy(void);

int main(void) {
    sse4a();
    side_effects();
    sha1();
    sha256();
    the_rest();
    pthread_t (*volatile found)(void) = decoy;
    CHECK(called() == pthread_self() && ((pthread_t (*)(void))((char *)found + 16))() == pthread_self());
}
