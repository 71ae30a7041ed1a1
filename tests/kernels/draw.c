#include "draw.h"

#include "simulate/random.h"

int32_t draw(trial *t, int32_t low, int32_t high) {
    return low + (int32_t)osw_draw(&t->random, 0, (double)high - low + 1);
}

float draw_real(trial *t, double low, double high) {
    return (float)osw_draw(&t->random, low, high);
}

bool one_in(trial *t, int32_t times) { return !t->settings.realistic && draw(t, 1, times) == 1; }

int32_t draw_setting(trial *t, int32_t low, int32_t high, int32_t usual) {
    if (t->settings.realistic) {
        return usual;
    }
    const int32_t choice = draw(t, 0, 9);
    return choice == 0 ? low : choice == 1 ? high : draw(t, low, high);
}

int32_t draw_camera_count(trial *t) {
    if (one_in(t, 16)) {
        return OSW_CAMERAS;
    }
    return draw_setting(t, 2, one_in(t, 8) ? OSW_CAMERAS : 5, 4);
}

int32_t draw_steps(trial *t) {
    /* Low counts have code of their own. */
    const int32_t most = one_in(t, 2) ? OSW_MAX_STEPS : 112;
    return OSW_GROUP * draw_setting(t, 1, most / OSW_GROUP, 4);
}

terrain draw_terrain(trial *t) {
    const int32_t side = draw_setting(t, 3, 24, 96);
    return (terrain){osw_scramble((uint64_t)draw(t, 0, INT32_MAX - 1)), side};
}

static uint64_t hash_place(uint64_t key, int32_t x, int32_t y, int32_t layer) {
    return osw_scramble(key + ((uint64_t)layer << 48) + ((uint64_t)y << 24) + (uint64_t)x);
}

static uint64_t hash_patch(terrain ground, int32_t x, int32_t y, int32_t layer) {
    return hash_place(ground.key, (x + y / 3) / ground.side, (y + x / 5) / ground.side, layer);
}

int32_t patch_kind(terrain ground, int32_t x, int32_t y, int32_t layer, int32_t count) {
    return (int32_t)(hash_patch(ground, x, y, layer) >> 48) % count;
}

/* From -0.5 to 0.5. */
static double centred(uint64_t bits, int32_t byte) {
    return (double)(bits >> 8 * byte & 255) / 255 - 0.5;
}

int32_t terrain_at(terrain ground, int32_t x, int32_t y, int32_t layer, int32_t top) {
    static const struct {
        double offset, slope, noise;
    } looks[16] = {{-2, 0, 0},      {2, 0, 0},       {0, 0, 0},      {0, 0, 0},
                   {0, 0.02, 0},    {0, 0.1, 0},     {0, 0.4, 0},    {0, 0, 0.004},
                   {0, 0.02, 0.01}, {0, 0.05, 0.01}, {0, 0.1, 0.02}, {0, 0.02, 0.03},
                   {0, 0.1, 0.05},  {0, 0.2, 0.1},   {0, 0, 0.2},    {0, 0, 1.5}};
    const uint64_t patch = hash_patch(ground, x, y, layer);
    const size_t look = patch % 16;
    const double ramp = centred(patch, 2) * ((x + y / 3) % ground.side) +
                        centred(patch, 3) * ((y + x / 5) % ground.side);
    const double value = 0.5 + centred(patch, 1) + looks[look].offset +
                         looks[look].slope * ramp / ground.side +
                         looks[look].noise * centred(hash_place(patch, x, y, 0), 0);
    return osw_clamp((int32_t)(value * top + 0.5), 0, top);
}
