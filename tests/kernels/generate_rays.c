/* Arguments for camera rays. */
#include "draw.h"
#include "generators.h"
#include "geometry/lens_host.h"
#include "support/cameras.h"

static const buffer *random_floats(trial *t, const char *name, int64_t count, double low,
                                   double high) {
    const buffer *floats = add_callers_buffer(t, name, count * sizeof(float), sizeof(float));
    for (int64_t i = 0; i < count; i++) {
        ((float *)floats->host)[i] = draw_real(t, low, high);
    }
    return floats;
}

static float *result_floats(trial *t, const char *name, int64_t count) {
    if (count == 0 || one_in(t, 8)) {
        return NULL;
    }
    const buffer *floats = add_callers_buffer(t, name, count * sizeof(float), sizeof(float));
    set_role(floats, 0, count * sizeof(float), BYTE_RESULT);
    return floats->device;
}

static const float *optional_floats(trial *t, const char *name, int64_t count) {
    return one_in(t, 8) ? NULL : random_floats(t, name, count, -1, 1)->device;
}

/* Short focal lengths put some pixels outside the domain. */
static osw_ray_source draw_source(trial *t) {
    const bool plain = t->settings.realistic || one_in(t, 4);
    const osw_lens_model model =
        plain ? OSW_LENS_PINHOLE : (osw_lens_model)draw(t, 0, LENS_MODELS - 1);
    const osw_camera like = camera_with_field(model, 100, 100, 90);
    const int32_t count = plain ? 0 : model == OSW_LENS_PINHOLE ? 14 : like.parameter_count - 4;
    const int64_t cameras = draw_setting(t, 1, 3, 8);
    const int32_t width = draw_setting(t, 1, one_in(t, 4) ? 600 : 90, 1024);
    osw_ray_source source = {.cameras = (int32_t)cameras,
                             .width = width,
                             .model = model,
                             .coefficient_count = count,
                             .sees_everything = osw_lens_facts_of(model)->sees_everything};
    source.count = (int64_t)width * draw_setting(t, 1, 6000 / width, 1024);
    source.chunks = osw_divide_up((int32_t)source.count, OSW_RAY_CHUNK);
    source.volume_radius = draw_real(t, 0.5, 3);
    source.position = random_floats(t, "position", 3 * cameras, -2, 2)->device;
    const buffer *rotation = random_floats(t, "rotation", 9 * cameras, -1, 1);
    for (int32_t i = 0; i < 9 && !t->settings.realistic && width % 3 == 0; i++) {
        ((float *)rotation->host)[i] = (float)(i % 4 == 0 && i > 0); /* parallel to two faces */
    }
    source.rotation = rotation->device;
    source.focal = random_floats(t, "focal", 2 * cameras, 10 + width / 4.0, 20 + width)->device;
    source.centre = random_floats(t, "centre", 2 * cameras, 0, width)->device;
    if (count > 0) {
        const buffer *k = random_floats(t, "coefficients", count * cameras, -0.01, 0.01);
        for (int32_t i = 0; i < count * cameras; i++) {
            ((float *)k->host)[i] += (float)like.parameters[4 + i % count];
        }
        source.coefficients = k->device;
    }
    if (!plain && one_in(t, 2)) {
        source.skew = random_floats(t, "skew", 2 * cameras, -0.02, 0.02)->device;
    }
    if (one_in(t, 3)) {
        source.pixels =
            random_floats(t, "pixels", 2 * cameras * source.count, -20, width + 20)->device;
        source.width = 1;
    }
    return source;
}

void generate_rays(trial *t, osw_rays_args *args) {
    args->source = draw_source(t);
    const int64_t count = args->source.cameras * args->source.count;
    args->origins = result_floats(t, "origins", 3 * count);
    args->directions = result_floats(t, "directions", 3 * count);
    args->spans = result_floats(t, "spans", 2 * count);
}

void generate_rays_back(trial *t, osw_rays_back_args *args) {
    args->source = draw_source(t);
    const int64_t count = args->source.cameras * args->source.count;
    args->origins = optional_floats(t, "origins", 3 * count);
    args->directions = optional_floats(t, "directions", 3 * count);
    args->spans = optional_floats(t, "spans", 2 * count);
    args->pixels = t->settings.realistic ? NULL : result_floats(t, "by pixels", 2 * count);
    const size_t bytes = sizeof(float) * OSW_RAY_SUMS * args->source.cameras * args->source.chunks;
    const buffer *sums = add_callers_buffer(t, "sums", bytes, sizeof(float));
    set_role(sums, 0, bytes, BYTE_RESULT);
    args->sums = sums->device;
}

void generate_rays_total(trial *t, osw_rays_total_args *args) {
    const int64_t cameras = args->cameras = draw_setting(t, 1, 20, 8);
    args->chunks = draw_setting(t, 1, 40, 256);
    args->coefficient_count = draw_setting(t, 0, OSW_LENS_COEFFICIENTS, 0);
    args->volume_radius = draw_real(t, 0.5, 3);
    args->sums = random_floats(t, "sums", cameras * args->chunks * OSW_RAY_SUMS, -100, 100)->device;
    args->position = result_floats(t, "position", 3 * cameras);
    args->rotation = result_floats(t, "rotation", 9 * cameras);
    args->focal = result_floats(t, "focal", 2 * cameras);
    args->centre = result_floats(t, "centre", 2 * cameras);
    args->skew = result_floats(t, "skew", 2 * cameras);
    args->coefficients = result_floats(t, "coefficients", args->coefficient_count * cameras);
}
