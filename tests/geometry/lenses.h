/* Lenses and rays that the geometry tests share. Angles are degrees. */
#ifndef OSW_TESTS_GEOMETRY_LENSES_H
#define OSW_TESTS_GEOMETRY_LENSES_H

#include "geometry/lens_host.h"

typedef struct lens_recipe {
    osw_lens_model model;
    int32_t coefficient_count;
    double k[OSW_LENS_COEFFICIENTS];
} lens_recipe;

/* With fx = 410, fy = 405, cx = 322.5 and cy = 236.25. */
osw_lens lens_from(lens_recipe recipe);

/* Every model and parameter count in turn, with coefficients well past those of real lenses. */
osw_lens random_lens(uint64_t *random, int turn);

void ray_at(double off_axis, double around, double ray[3]);

/* Within this share of the domain's half angle. */
void random_ray(uint64_t *random, const osw_lens *lens, double share, double ray[3]);

#endif
