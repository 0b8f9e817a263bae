// Each invocation applies many operations to its own random operands.
layout(local_size_x = 16) in;
struct Case { uvec4 a, b; vec4 x, y; mat3 by_columns; uint integers[96]; float reals[128]; };
layout(binding = 0, std430) buffer Memory { layout(row_major) mat2x3 by_rows; Case cases[]; };

uint id, integers = 0, reals = 0;
void put(uint value) { cases[id].integers[integers++] = value; }
void put(int value) { put(uint(value)); }
void put(bool value) { put(uint(value)); }
void put(uint64_t value) { put(uint(value)); put(uint(value >> 32)); }
void put(float value) { cases[id].reals[reals++] = value; }
void put(vec2 value) { put(value.x); put(value.y); }
void put(vec3 value) { put(value.xy); put(value.z); }
void put(vec4 value) { put(value.xyz); put(value.w); }

void main() {
    id = gl_GlobalInvocationID.x;
    uvec4 a = cases[id].a, b = cases[id].b;
    int s = int(a.x), t = int(b.x) >> (b.y & 15) | 1, first = int(a.y & 15), count = int(b.y & 15);
    put(a.x + b.x); put(a.x - b.x); put(a.x * b.x); put(a.x / uint(t)); put(a.x % uint(t));
    put(s / t); put(abs(s) % abs(t)); put(-s); put(~a.x); put(sign(s)); put(abs(s));
    put(a.x << first); put(a.x >> first); put(s >> first); put(a.x ^ b.x | a.y & b.y);
    put(min(s, t)); put(max(s, t)); put(min(a.x, b.x)); put(clamp(a.x, 1u << 30, 3u << 30)); put(clamp(s, -9, 1 << 30));
    put(bitfieldExtract(a.x, first, count)); put(bitfieldExtract(s, first, count));
    put(bitfieldInsert(a.x, b.x, first, count)); put(bitfieldReverse(a.x)); put(bitCount(a.x));
    put(findLSB(a.x << first)); put(findMSB(a.x >> first)); put(findMSB(t)); put(findLSB(a.x & ~a.x));
    put(s < t); put(a.x <= b.x); put(s >= t); put(a.x > b.x); put(any(lessThan(a, b))); put(all(lessThan(a.xy, b.xy)));
    uint high, low;
    int signed_high, signed_low;
    umulExtended(a.x, b.x, high, low); put(high); put(low);
    imulExtended(s, t, signed_high, signed_low); put(signed_high);
    put(usubBorrow(a.x, b.x, high)); put(high);
    uint64_t wide = pack64(a.xy);
    put(wide * pack64(b.xy)); put(wide / uint64_t(uint(t))); put(uint64_t(int64_t(wide) >> first + 20));
    put(uint64_t(t));
    put(int(int16_t(s) * int16_t(t))); put(int(int8_t(s) >> 2)); put(uint(unpack8(a.z).z)); put(pack32(u16vec2(a.xy)));
    put(a[b.z & 3]);
    switch (a.z % 5) {
        case 0: low = 10;
        case 3: low += 7; break;
        case 1: low = 3; break;
        default: low ^= 99;
    }
    put(low);
    uint one = a.x, other = b.x;
    for (uint turn = 0; turn < (a.w & 7); turn++) {
        uint kept = one; one = other; other = kept;
        if (turn == 1) continue;
        if (turn == 5) break;
        low++;
    }
    put(one - 2 * other + low);

    vec4 x = cases[id].x, y = cases[id].y;
    float p = abs(x.x) + 0.1, unit = x.y / 4.1;
    put(int(x.x * 1000)); put(uint(p * 1000)); put(x.x < y.x); put(x.x >= y.x); put(x.x != y.x);
    put(isnan(uintBitsToFloat(a.x | 0x7f000000))); put(isinf(uintBitsToFloat(a.x & 0x80800000 | 0x7f000000)));
    put(packUnorm4x8(x)); put(packSnorm4x8(x / 3)); put(packSnorm2x16(x.xy / 3)); put(packHalf2x16(floor(x.xy * 64)));
    put(frexp(x.x, signed_low)); put(signed_low); put(ldexp(x.x, first - 8));
    float whole;
    put(modf(x.x, whole)); put(whole); put(float(s)); put(float(a.x)); put(float(double(x.x) * y.x + 1.0lf));
    put(x + y * x.x - x / p); put(mod(x.x, p + 1)); put(fma(x.x, x.y, x.z));
    put(float(float16_t(floor(x.x * 8)) * 0.5hf));
    put(floor(x.x)); put(ceil(x.x)); put(trunc(x.x)); put(roundEven(x.x)); put(fract(x.x)); put(sign(x.x));
    put(sin(x.x)); put(cos(x.x)); put(tan(unit)); put(asin(unit)); put(acos(unit)); put(atan(x.x)); put(atan(x.x, y.x));
    put(sinh(x.x)); put(tanh(x.x)); put(acosh(p + 1)); put(exp(x.x)); put(exp2(x.x)); put(log(p)); put(log2(p));
    put(pow(p, y.x)); put(sqrt(p)); put(inversesqrt(p)); put(radians(x.x)); put(degrees(x.x));
    put(min(x.x, y.x)); put(clamp(x.x, -1, 2)); put(mix(x.x, y.x, unit)); put(step(x.x, y.x));
    put(smoothstep(-2, 3, x.x));
    put(dot(x, y)); put(length(x)); put(distance(x, y)); put(cross(x.xyz, y.xyz)); put(normalize(x.xy));
    put(faceforward(x.xy, x.zw, y.xy)); put(reflect(x.xy, y.xy)); put(refract(normalize(x.xy), normalize(y.xy), p));
    put(unpackUnorm4x8(a.x)); put(unpackSnorm2x16(a.x)); put(unpackHalf2x16(a.x & 0xbfffbfff));
    mat3 m = cases[id].by_columns + mat3(16);
    put(m * x.xyz); put(x.xyz * m); put(determinant(m)); put((inverse(m) * 50)[a.x % 3]); put(transpose(m)[1]);
    put((m * by_rows)[1]); put(by_rows[b.x & 1]); put(by_rows[1][b.x % 3]); put(outerProduct(x.xyz, y.xy)[1]);
    put(inverse(mat4(x, y, x.yzwx, y.wxyz) + mat4(20))[2] * 50);
}
