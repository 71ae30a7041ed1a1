/* Vectors and random numbers, for nvcc and for a plain C++ compiler. */
#pragma once

#include <math.h>
#include <stdint.h>

#ifdef __CUDACC__
#define BOTH __host__ __device__ inline
#define DEVICE __device__ inline
#define OUT_OF_LINE __device__ __noinline__
#else
#define BOTH inline
#define DEVICE inline
#define OUT_OF_LINE static __attribute__((noinline))
#endif

constexpr float PI = 3.14159265F, ENDLESS = 1e30F;

#ifdef __CUDA_ARCH__ /* either way is one instruction there, and slower on the other */
BOTH float least(float a, float b) { return fminf(a, b); }
BOTH float most(float a, float b) { return fmaxf(a, b); }
#else
BOTH float least(float a, float b) { return a < b ? a : b; }
BOTH float most(float a, float b) { return a > b ? a : b; }
#endif
BOTH float clamp(float a, float low = 0, float high = 1) { return least(most(a, low), high); }
BOTH float square(float a) { return a * a; }
BOTH float ease(float a) { return square(clamp(a)) * (3 - 2 * clamp(a)); }
template <class T> BOTH T mix(T a, T b, float share) { return a + (b - a) * share; }

/* A point, a direction or a colour. */
struct V {
    float x, y, z;
    BOTH float operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
};

BOTH V triple(float a) { return {a, a, a}; }
BOTH V operator+(V a, V b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
BOTH V operator-(V a, V b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
BOTH V operator*(V a, V b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
BOTH V operator/(V a, V b) { return {a.x / b.x, a.y / b.y, a.z / b.z}; }
BOTH V operator*(V a, float b) { return a * triple(b); }
BOTH void operator+=(V &a, V b) { a = a + b; }
BOTH V least(V a, V b) { return {least(a.x, b.x), least(a.y, b.y), least(a.z, b.z)}; }
BOTH V most(V a, V b) { return {most(a.x, b.x), most(a.y, b.y), most(a.z, b.z)}; }
BOTH V magnitude(V a) { return {fabsf(a.x), fabsf(a.y), fabsf(a.z)}; }
BOTH V exponential(V a) { return {expf(a.x), expf(a.y), expf(a.z)}; }
BOTH float least(V a) { return least(a.x, least(a.y, a.z)); }
BOTH float most(V a) { return most(a.x, most(a.y, a.z)); }
BOTH int longest(V a) { return a.x > a.y && a.x > a.z ? 0 : a.y > a.z ? 1 : 2; }
BOTH float dot(V a, V b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
BOTH float length(V a) { return sqrtf(dot(a, a)); }
BOTH V unit(V a) { return a * (1 / sqrtf(dot(a, a) + 1e-30F)); }
BOTH V cross(V a, V b) {
    return V{a.y, a.z, a.x} * V{b.z, b.x, b.y} - V{a.z, a.x, a.y} * V{b.y, b.z, b.x};
}
BOTH float luma(V colour) { return dot(colour, {0.299F, 0.587F, 0.114F}); }

/* A rotation, by its columns. */
struct Axes {
    V x{1, 0, 0}, y{0, 1, 0}, z{0, 0, 1};
};

BOTH V operator*(const Axes &a, V b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
BOTH Axes operator*(const Axes &a, const Axes &b) { return {a * b.x, a * b.y, a * b.z}; }
BOTH V into(const Axes &a, V b) { return {dot(a.x, b), dot(a.y, b), dot(a.z, b)}; }
BOTH Axes pitch(float a) { return {{1, 0, 0}, {0, cosf(a), sinf(a)}, {0, -sinf(a), cosf(a)}}; }
BOTH Axes yaw(float a) { return {{cosf(a), 0, -sinf(a)}, {0, 1, 0}, {sinf(a), 0, cosf(a)}}; }
BOTH Axes roll(float a) { return {{cosf(a), sinf(a), 0}, {-sinf(a), cosf(a), 0}, {0, 0, 1}}; }

/* Any rotation whose y is along this direction. */
BOTH Axes along(V direction) {
    const V y = unit(direction), x = unit(cross(y, fabsf(y.z) < 0.9F ? V{0, 0, 1} : V{1, 0, 0}));
    return {x, y, cross(x, y)};
}

/* From 0 to 1, for a cell of a grid. */
BOTH float hash(uint32_t seed, int x, int y, int z = 0) {
    uint32_t h = seed + x * 0x8DA6B343U + y * 0xD8163841U + z * 0xCB1AB31FU;
    h = (h ^ h >> 16) * 0x7FEB352DU;
    h = (h ^ h >> 15) * 0x846CA68BU;
    return (h >> 8) * 0x1p-24F;
}

/* Value noise, from -1 to 1. */
BOTH float noise(uint32_t seed, V at) {
    const int x = floorf(at.x), y = floorf(at.y), z = floorf(at.z);
    const V share = {ease(at.x - x), ease(at.y - y), ease(at.z - z)};
    const auto row = [&](int j, int k) {
        return mix(hash(seed, x, j, k), hash(seed, x + 1, j, k), share.x);
    };
    const auto layer = [&](int k) { return mix(row(y, k), row(y + 1, k), share.y); };
    return 2 * mix(layer(z), layer(z + 1), share.z) - 1;
}

/* SplitMix64. C++ fixes the order of evaluation within braces, but not that of arguments or
 * operands: two draws in one expression must stand in braces, or compilers will differ. */
struct Random {
    uint64_t state;

    BOTH uint64_t bits() {
        uint64_t z = state += 0x9E3779B97F4A7C15U;
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
        z = (z ^ z >> 27) * 0x94D049BB133111EBU;
        return z ^ z >> 31;
    }
    BOTH float even(float low = 0, float high = 1) {
        return mix(low, high, (bits() >> 40) * 0x1p-24F);
    }
    BOTH float scale(float low, float high) { return expf(even(logf(low), logf(high))); }
    BOTH int below(int count) { return bits() % count; }
    BOTH bool chance(float share) { return even() < share; }
    BOTH float normal() {
        const float radius = sqrtf(most(-2 * logf(1 - even()), 0));
        return radius * cosf(even(-PI, PI));
    }
    BOTH V normals() { return {normal(), normal(), normal()}; }
    BOTH V scales(float low, float high) {
        return {scale(low, high), scale(low, high), scale(low, high)};
    }
    BOTH Axes heading() { return yaw(even(-PI, PI)); }
    BOTH Axes tumble() {
        const Axes axes = along(normals());
        return axes * heading();
    }
};
