/* Materials. Textures are computed where a ray lands, without the detail finer than its width, so
 * they hold at every scale and never repeat by accident. */
#pragma once

#include "maths.cuh"

enum Pattern { PLAIN, TILES, STRIPES, DEAD_LEAVES, WRITING };

struct Material {
    uint32_t seed = 0;
    V colour = triple(0.5F), ink = triple(0.1F);
    Pattern pattern = PLAIN;
    float period = 1, aspect = 1; /* the pattern's cell: its width, and width over height */
    float duty = 0.1F;            /* the share of it in ink */
    float variety = 0;            /* how cells differ from each other */
    float grain = 0;              /* the contrast of fractal noise, as a logarithm */
    float persistence = 1;        /* of each octave against the coarser; 1 gives a 1/f spectrum */
    V frequency = triple(1);      /* of the coarsest octave */
    float mirror = 0;             /* reflectance when seen squarely */
    float roughness = 0.1F;       /* the angle by which reflections spread */
    float clear = 0, glow = 0;    /* the share of light that passes, and the light given off */
};

/* How much is left of detail one unit wide, for a ray this wide. */
DEVICE float resolved(float width) { return ease(2 - 2.2F * width); }

DEVICE float fractal(uint32_t seed, V at, float width, float persistence, int octaves) {
    /* Each octave is turned, to hide the noise's grid. */
    const Axes turn = {{0, 0.8F, 0.6F}, {-0.8F, 0.36F, -0.48F}, {-0.6F, -0.48F, 0.64F}};
    float sum = 0, amplitude = 1;
    for (int i = 0; i < octaves && resolved(width) > 0; i++) {
        at = turn * at;
        sum += amplitude * resolved(width) * noise(seed + i, at);
        at = at * 2.2F, width *= 2.2F, amplitude *= persistence;
    }
    return sum;
}

/* The mean, over a width, of lines that cover `duty` from each whole number. */
DEVICE float lines(float x, float duty, float width) {
    x -= floorf(x), width = most(width, 1e-4F);
    const auto integral = [&](float to) {
        return floorf(to) * duty + least(to - floorf(to), duty);
    };
    return (integral(x + width / 2) - integral(x - width / 2)) / width;
}

/* Overlapping discs, bars and strokes of all sizes: the dead leaves model of natural pictures
 * (Lee, Mumford and Huang, 2001). */
DEVICE V dead_leaves(const Material &m, float u, float v, float width) {
    V colour = m.colour;
    for (int layer = 0; layer < 14 && resolved(2 * width) > 0; layer++) {
        const int x = floorf(u), y = floorf(v);
        const auto draw = [&](int which) { return hash(m.seed + layer, x, y, which); };
        if (draw(0) < m.duty * (1 - 0.05F * layer)) {
            const float radius = 0.2F + 0.2F * draw(1), angle = m.seed % 2 * PI * draw(2);
            const float dx = u - x - mix(radius, 1 - radius, draw(3)),
                        dy = v - y - mix(radius, 1 - radius, draw(4));
            const float thin = most(square(draw(5)), 0.08F), slim = m.seed % 8 < 2 ? 1 : thin;
            const float a = fabsf(dx * cosf(angle) + dy * sinf(angle)),
                        b = fabsf(dy * cosf(angle) - dx * sinf(angle));
            const float inside = m.seed % 8 < 4
                                     ? (radius - sqrtf(a * a + square(b / slim))) * slim
                                     : least(0.7F * radius - a, 0.7F * radius * thin - b);
            const V hue =
                exponential((V{draw(6), draw(7), draw(8)} - triple(0.5F)) * (4 * m.variety));
            colour =
                mix(colour, least(mix(m.colour, m.ink, 0.2F + 0.8F * draw(9)) * hue, triple(0.9F)),
                    resolved(2 * width) * clamp(0.5F + inside / (width + 1e-4F)));
        }
        u = u * 1.4F + 0.37F, v = v * 1.4F + 0.61F, width *= 1.4F;
    }
    return colour;
}

/* At a point of a shape, in the shape's frame. Patterns lie on the plane that it most faces. */
OUT_OF_LINE V albedo(const Material &m, V at, V normal, float width) {
    const int facing = longest(magnitude(normal));
    float u = (facing == 0 ? at.z : at.x) / m.period;
    const float v = (facing == 1 ? at.z : at.y) / m.period * m.aspect;
    const float du = width / m.period, dv = du * m.aspect;
    const int row = floorf(v);
    uint32_t seed = m.seed;
    V colour = m.colour;
    if (m.pattern == TILES) { /* in a grid, as bricks, or at random as planks */
        u += m.seed % 3 == 0 ? 0 : m.seed % 3 == 1 ? 0.5F * row : hash(m.seed, row, 0);
        const float own = hash(m.seed, floorf(u), row, 1);
        const float bare = (1 - lines(u, m.duty / m.aspect, du)) * (1 - lines(v, m.duty, dv));
        colour = mix(m.ink, colour * expf((2 * own - 1) * m.variety * resolved(dv)), bare);
        seed += m.variety > 0.1F ? uint32_t(own * 1e6F) : 0;
    } else if (m.pattern == STRIPES) {
        colour = mix(colour, m.ink, lines(m.seed % 2 ? u : v / m.aspect, m.duty, du));
    } else if (m.pattern == DEAD_LEAVES) {
        colour = dead_leaves(m, u, v / m.aspect, du);
    } else if (m.pattern == WRITING) { /* rows of strokes, in paragraphs */
        const float strokes =
            clamp(0.4F + 4 * resolved(4 * dv) * noise(seed, {u * m.aspect * 6, v * 4, 0}));
        const bool written = hash(seed, floorf(u / 3), floorf(v / 5)) < m.duty;
        colour = mix(colour, m.ink, written * strokes * lines(v, 0.6F, dv));
    }
    const float grain =
        fractal(seed, at * m.frequency, width * most(m.frequency), m.persistence, 9);
    const V tint = triple(1) + (m.ink - triple(luma(m.ink))) * 0.7F;
    return least(colour * exponential(tint * (m.grain * grain)), triple(0.95F));
}
