#include "geometry/lenses.h"

#include "simulate/random.h"
#include "support/cameras.h"
#include "support/expect.h"

osw_lens lens_from(lens_recipe recipe) {
    osw_camera camera = {.model = recipe.model,
                         .width = 640,
                         .height = 480,
                         .parameter_count = 4 + recipe.coefficient_count,
                         .parameters = {410, 405, 322.5, 236.25}};
    for (int i = 0; i < recipe.coefficient_count; i++) {
        camera.parameters[4 + i] = recipe.k[i];
    }
    osw_lens lens;
    expect_ok(osw_lens_from_camera(&camera, &lens, &call_error));
    return lens;
}

osw_lens random_lens(uint64_t *random, int turn) {
    static const lens_recipe spreads[] = {
        {OSW_LENS_PINHOLE, 0, {0}},
        {OSW_LENS_PINHOLE, 4, {0.5, 0.2, 0.01, 0.01}},
        {OSW_LENS_PINHOLE, 5, {0.5, 0.2, 0, 0, 0.1}},
        {OSW_LENS_PINHOLE, 8, {2, 1, 0.005, 0.005, 0.2, 2, 1, 0.2}},
        {OSW_LENS_KANNALA_BRANDT, 4, {0.2, 0.05, 0.01, 0.002}},
        {OSW_LENS_DOUBLE_SPHERE, 2, {1.1, 0.5}}};
    lens_recipe recipe = spreads[turn % LENGTH_OF(spreads)];
    for (int i = 0; i < recipe.coefficient_count; i++) {
        recipe.k[i] *= osw_draw(random, -1, 1);
    }
    if (recipe.model == OSW_LENS_DOUBLE_SPHERE) {
        recipe.k[0] += 0.4;
        recipe.k[1] += 0.5;
    }
    return lens_from(recipe);
}

void ray_at(double off_axis, double around, double ray[3]) {
    ray[0] = sin(off_axis * DEGREE) * cos(around * DEGREE);
    ray[1] = sin(off_axis * DEGREE) * sin(around * DEGREE);
    ray[2] = cos(off_axis * DEGREE);
}

void random_ray(uint64_t *random, const osw_lens *lens, double share, double ray[3]) {
    const double off_axis = osw_draw(random, 0, share * lens->max_angle / DEGREE);
    ray_at(off_axis, osw_draw(random, 0, 360), ray);
}
