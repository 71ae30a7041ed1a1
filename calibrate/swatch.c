#include "calibrate/swatch.h"

#include "base/image.h"
#include "calibrate/cholesky.h"
#include "rig/image_value.h"

#include <string.h>

/* Alignment compares this many samples to each side of the middle, and reads one more. */
enum { REACH = 7, SIDE = 2 * REACH + 3, SAMPLES = (2 * REACH + 1) * (2 * REACH + 1) };

/* A descriptor's samples cover the same swatch more thinly. */
enum { DESCRIBED_REACH = 5, DESCRIBED = (2 * DESCRIBED_REACH + 1) * (2 * DESCRIBED_REACH + 1) };

/* The standard deviation in grey levels below which a swatch is taken for noise. */
static const double LEAST_CONTRAST = 2.5;
static const double LEAST_LIKENESS = 0.88;

/* In samples: how far alignment may move, and the standard error that it may leave. */
static const double FARTHEST_MOVE = 3;
static const double LOOSEST_FIT = 0.2;

static void locate(const osw_swatch *swatch, double i, double j, double pixel[2]) {
    for (int k = 0; k < 2; k++) {
        pixel[k] = swatch->centre[k] + i * swatch->axes[0][k] + j * swatch->axes[1][k];
    }
}

static bool is_usable(const osw_view *view, const osw_swatch *swatch) {
    for (int j = -1; j <= 1; j++) {
        for (int i = -1; i <= 1; i++) {
            double pixel[2];
            locate(swatch, i * (REACH + 1), j * (REACH + 1), pixel);
            if (!osw_view_shows(view, pixel)) {
                return false;
            }
        }
    }
    return true;
}

/* The swatch is usable, so no sample is more than half a pixel outside. The loops are apart, so
 * that all but the fetching is vectorised. */
static void sample(const osw_view *view, const osw_swatch *swatch, int reach, double spacing,
                   float *samples) {
    enum { MOST = SIDE * SIDE };
    const int side = 2 * reach + 1;
    const int32_t size[2] = {view->width, view->height};
    float places[2][MOST];
    int32_t corners[2][MOST];
    for (int k = 0; k < 2; k++) {
        const float centre = (float)((swatch->centre[k] + 0.5) / view->reduction - 0.5);
        const float along = (float)(swatch->axes[0][k] * spacing / view->reduction);
        const float down = (float)(swatch->axes[1][k] * spacing / view->reduction);
        const float squared = (float)(spacing * spacing / view->reduction);
        const float bend = swatch->bends[0][k] * squared;
        for (int j = 0; j < side; j++) {
            const float y = (float)(j - reach);
            const float start = centre + y * (down + y * swatch->bends[1][k] * squared);
            const float slope = along + y * swatch->bends[2][k] * squared;
            for (int i = 0; i < side; i++) {
                const float x = (float)(i - reach);
                places[k][j * side + i] = start + x * (slope + x * bend);
            }
        }
        for (int i = 0; i < side * side; i++) {
            corners[k][i] = osw_clamp((int32_t)places[k][i], 0, size[k] - 2);
            places[k][i] -= (float)corners[k][i];
        }
    }
    uint16_t pairs[2][MOST]; /* of neighbours, with the left one in the low byte */
    for (int i = 0; i < side * side; i++) {
        const uint8_t *above = view->grey + (size_t)corners[1][i] * size[0] + corners[0][i];
        const uint8_t *below = above + size[0];
        pairs[0][i] = (uint16_t)(above[0] | above[1] << 8);
        pairs[1][i] = (uint16_t)(below[0] | below[1] << 8);
    }
    for (int i = 0; i < side * side; i++) {
        float rows[2];
        for (int k = 0; k < 2; k++) {
            const int32_t left = pairs[k][i] & UINT8_MAX;
            rows[k] = (float)left + places[0][i] * (float)((pairs[k][i] >> 8) - left);
        }
        samples[i] = rows[0] + places[1][i] * (rows[1] - rows[0]);
    }
}

/* Of two lists whose length is a multiple of RUN. Partial sums let it be vectorised as written, and
 * several sets of them keep the additions from waiting on each other. */
enum { RUN = 16 };
_Static_assert(OSW_DESCRIPTOR_SIZE % RUN == 0, "whole runs");

static float inner_product(const float *a, const float *b, int count) {
    typedef float four __attribute__((vector_size(4 * sizeof(float))));
    four parts[RUN / 4] = {{0}};
    for (int i = 0; i < count; i += RUN) {
        for (int k = 0; k < RUN / 4; k++) {
            four own[2];
            memcpy(&own[0], a + i + 4 * k, sizeof(four));
            memcpy(&own[1], b + i + 4 * k, sizeof(four));
            parts[k] += own[0] * own[1];
        }
    }
    const four sums = (parts[0] + parts[1]) + (parts[2] + parts[3]);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

bool osw_describe_swatch(const osw_view *view, const osw_swatch *swatch,
                         osw_descriptor descriptor) {
    if (!is_usable(view, swatch)) {
        return false;
    }
    float samples[OSW_DESCRIPTOR_SIZE] = {0};
    sample(view, swatch, DESCRIBED_REACH, (double)REACH / DESCRIBED_REACH, samples);
    float sum = 0;
    for (int i = 0; i < DESCRIBED; i++) {
        sum += samples[i];
    }
    for (int i = 0; i < DESCRIBED; i++) {
        samples[i] -= sum / DESCRIBED;
    }
    const float squares = inner_product(samples, samples, OSW_DESCRIPTOR_SIZE);
    if (squares < DESCRIBED * LEAST_CONTRAST * LEAST_CONTRAST) {
        return false;
    }
    const float scale = OSW_DESCRIPTOR_LENGTH / sqrtf(squares);
    for (int i = 0; i < OSW_DESCRIPTOR_SIZE; i++) {
        descriptor[i] = (int16_t)(samples[i] * scale);
    }
    return true;
}

double osw_likeness(const osw_descriptor a, const osw_descriptor b) {
    int32_t sum = 0;
    for (int i = 0; i < OSW_DESCRIPTOR_SIZE; i++) {
        sum += a[i] * b[i];
    }
    return sum / ((double)OSW_DESCRIPTOR_LENGTH * OSW_DESCRIPTOR_LENGTH);
}

/* The unknowns: the model's offset and gain, four of shear, and the move. The sample itself comes
 * last, so that factoring the sums of products solves the fit and leaves its residual. */
enum { OFFSET, GAIN, SHEAR, MOVE = SHEAR + 4, VALUE = MOVE + 2, TERMS };

typedef struct fit {
    double step[VALUE];
    double likeness;
    double looseness; /* the move's standard error */
} fit;

/* The lower triangle of the sums of the terms' products. */
static void sum_products(const float *model, const float *seen, double sums[TERMS * TERMS]) {
    enum {
        WIDTH = 2 * REACH + 1,
        PADDED = (SAMPLES + RUN - 1) / RUN * RUN,
        MIDDLE = SIDE * SIDE / 2
    };
    float terms[TERMS][PADDED];
    for (int k = 0; k < TERMS; k++) {
        memset(terms[k] + SAMPLES, 0, (PADDED - SAMPLES) * sizeof(float));
    }
    for (int j = -REACH; j <= REACH; j++) {
        for (int i = -REACH; i <= REACH; i++) {
            const int at = MIDDLE + j * SIDE + i;
            const int to = SAMPLES / 2 + j * WIDTH + i;
            const float x = (seen[at - 1] - seen[at + 1]) / 2;
            const float y = (seen[at - SIDE] - seen[at + SIDE]) / 2;
            terms[OFFSET][to] = 1;
            terms[SHEAR][to] = x * (float)i;
            terms[SHEAR + 1][to] = y * (float)i;
            terms[SHEAR + 2][to] = x * (float)j;
            terms[SHEAR + 3][to] = y * (float)j;
            terms[MOVE][to] = x;
            terms[MOVE + 1][to] = y;
            /* The offset takes up the middle samples, which would cost the floats their digits. */
            terms[GAIN][to] = model[at] - model[MIDDLE];
            terms[VALUE][to] = seen[at] - seen[MIDDLE];
        }
    }
    for (int row = 0; row < TERMS; row++) {
        for (int column = 0; column <= row; column++) {
            sums[row * TERMS + column] = inner_product(terms[row], terms[column], PADDED);
        }
    }
}

static fit fit_step(const float *model, const float *seen) {
    double sums[TERMS * TERMS] = {0};
    sum_products(model, seen, sums);
    /* One corner hardly shows its scale, so the shear is held back. */
    for (int k = SHEAR; k < MOVE; k++) {
        sums[k * TERMS + k] += sums[MOVE * TERMS + MOVE] + sums[(MOVE + 1) * TERMS + MOVE + 1];
    }
    osw_cholesky(sums, TERMS);
    const double *last = sums + VALUE * TERMS;
    fit found;
    double variation = 0;
    for (int k = VALUE - 1; k >= 0; k--) {
        found.step[k] = last[k];
        for (int later = k + 1; later < VALUE; later++) {
            found.step[k] -= sums[later * TERMS + k] * found.step[later];
        }
        found.step[k] /= sums[k * TERMS + k];
        variation += last[k + 1] * last[k + 1];
    }
    found.likeness = last[GAIN] / sqrt(variation);
    const double *x = sums + MOVE * TERMS + MOVE;
    const double *y = x + TERMS;
    found.looseness =
        last[VALUE] * sqrt((x[0] * x[0] + y[0] * y[0] + y[1] * y[1]) / SAMPLES) / (x[0] * y[1]);
    return found;
}

bool osw_align_swatch(const osw_view *model_view, const osw_swatch *model, const osw_view *view,
                      osw_swatch *swatch) {
    float wanted[SIDE * SIDE];
    sample(model_view, model, REACH + 1, 1, wanted);
    double moved[2] = {0, 0};
    for (int round = 0; round < 12 && is_usable(view, swatch); round++) {
        float seen[SIDE * SIDE];
        sample(view, swatch, REACH + 1, 1, seen);
        const fit found = fit_step(wanted, seen);
        /* Central differences understate a sharp edge's slope, and whole steps would overshoot. */
        const double share = 0.8;
        const double *step = found.step;
        const osw_swatch before = *swatch;
        locate(&before, share * step[MOVE], share * step[MOVE + 1], swatch->centre);
        for (int k = 0; k < 2; k++) {
            moved[k] += share * step[MOVE + k];
            for (int axis = 0; axis < 2; axis++) {
                swatch->axes[axis][k] += share * (step[SHEAR + 2 * axis] * before.axes[0][k] +
                                                  step[SHEAR + 2 * axis + 1] * before.axes[1][k]);
            }
        }
        if (!(hypot(moved[0], moved[1]) < FARTHEST_MOVE)) {
            return false;
        }
        if (hypot(step[MOVE], step[MOVE + 1]) < 0.02) {
            return found.likeness > LEAST_LIKENESS && found.looseness < LOOSEST_FIT &&
                   is_usable(view, swatch);
        }
    }
    return false;
}

bool osw_swatch_colour(const osw_view *view, const osw_swatch *swatch, double logs[3]) {
    const osw_image *image = view->image;
    const float white = image->type == OSW_U16 ? UINT16_MAX : UINT8_MAX;
    double sums[3] = {0, 0, 0};
    int clipped = 0;
    for (int j = -REACH; j <= REACH; j++) {
        for (int i = -REACH; i <= REACH; i++) {
            double pixel[2];
            locate(swatch, i, j, pixel);
            const void *row =
                osw_image_row(image, osw_clamp((int32_t)(pixel[1] + 0.5), 0, image->height - 1));
            const int32_t at =
                osw_clamp((int32_t)(pixel[0] + 0.5), 0, image->width - 1) * image->channels;
            for (int c = 0; c < 3; c++) {
                const float value = osw_image_value(row, image->type, at + c % image->channels);
                sums[c] += value / SAMPLES;
                clipped += value > 0.98F * white;
            }
        }
    }
    for (int c = 0; c < 3; c++) {
        logs[c] = log(sums[c] + 1e-9) - log((double)white);
    }
    return clipped < SAMPLES / 8 && fmin(fmin(sums[0], sums[1]), sums[2]) > 6;
}
