/* The picture of how many cameras see each direction. */
#include "base/error.h"
#include "base/image.h"
#include "base/memory.h"
#include "geometry/pose.h"
#include "rig/summary_sight.h"

#include <omnisweep/summary.h>
#include <stdio.h>
#include <string.h>

enum { MOST_COUNTED = 4, GRID_ROWS = 6, GLYPH_WIDTH = 3, GLYPH_HEIGHT = 5 };

static const uint8_t colours[MOST_COUNTED + 1][3] = {
    {0, 0, 0}, {230, 150, 50}, {110, 190, 100}, {50, 165, 175}, {70, 110, 205}};

/* An octal digit for each row, from the top. */
static const uint16_t glyphs[10] = {075557, 026227, 071747, 071717, 055711,
                                    074717, 074757, 071111, 075757, 075717};

static uint8_t *pixel_at(const osw_image *map, int32_t x, int32_t y) {
    return (uint8_t *)osw_image_row(map, y) + 3 * (size_t)x;
}

/* A bit for each camera that sees the ray. Among many cameras, a bit for each of the first few that
 * do, so that only the count can change. */
static uint32_t cameras_seeing(const osw_sight *sights, int32_t count, const double ray[3]) {
    const bool few = count <= OSW_FEW_CAMERAS;
    uint32_t set = 0;
    int32_t found = 0;
    for (int32_t i = 0; i < count && (few || found < MOST_COUNTED); i++) {
        if (osw_sight_sees(&sights[i], ray)) {
            set |= 1U << (few ? i : found);
            found++;
        }
    }
    return set;
}

static bool on_grid(int32_t at, int32_t length, int32_t cells) {
    return at > 0 && at * cells / length != (at - 1) * cells / length;
}

/* `sets` holds the row above, and then this one. */
static void draw_row(const osw_sight *sights, int32_t count, const osw_pose *viewpoint,
                     const osw_image *map, int32_t y, uint32_t *sets) {
    const double latitude = OSW_PI * ((y + 0.5) / map->height - 0.5);
    for (int32_t x = 0; x < map->width; x++) {
        const double longitude = 2 * OSW_PI * ((x + 0.5) / map->width - 0.5);
        const double direction[3] = {cos(latitude) * sin(longitude), sin(latitude),
                                     cos(latitude) * cos(longitude)};
        double ray[3];
        osw_rotate(viewpoint->rotation, direction, ray);
        const uint32_t set = cameras_seeing(sights, count, ray);
        const bool outline = (y > 0 && set != sets[x]) || (x > 0 && set != sets[x - 1]);
        const bool grid =
            on_grid(x, map->width, 2 * GRID_ROWS) || on_grid(y, map->height, GRID_ROWS);
        sets[x] = set;
        const uint8_t *colour = colours[osw_min(__builtin_popcount(set), MOST_COUNTED)];
        for (int i = 0; i < 3; i++) {
            const int lined = grid ? colour[i] + (255 - colour[i]) / 5 : colour[i];
            pixel_at(map, x, y)[i] = (uint8_t)(outline ? colour[i] / 3 : lined);
        }
    }
}

/* White on black, about the middle given, but wholly on the map. False if it would cover another,
 * whose boxes are in `taken` as left, top, right and bottom. */
static bool draw_number(const osw_image *map, int32_t number, int32_t middle_x, int32_t middle_y,
                        int32_t taken[][4]) {
    char digits[12];
    const int32_t length = snprintf(digits, sizeof digits, "%d", number);
    const int32_t scale = osw_max(1, map->width / 400);
    const int32_t width = scale * (length * (GLYPH_WIDTH + 1) + 1);
    const int32_t height = scale * (GLYPH_HEIGHT + 2);
    if (width > map->width || height > map->height) {
        return true;
    }
    const int32_t left = osw_clamp(middle_x - width / 2, 0, map->width - width);
    const int32_t top = osw_clamp(middle_y - height / 2, 0, map->height - height);
    for (int32_t i = 0; i < number; i++) {
        if (left < taken[i][2] && top < taken[i][3] && left + width > taken[i][0] &&
            top + height > taken[i][1]) {
            return false;
        }
    }
    memcpy(taken[number], (int32_t[]){left, top, left + width, top + height}, sizeof *taken);
    for (int32_t y = 0; y < height; y++) {
        for (int32_t x = 0; x < width; x++) {
            const int32_t row = y / scale - 1;
            const int32_t column = x / scale % (GLYPH_WIDTH + 1) - 1;
            const bool lit = row >= 0 && row < GLYPH_HEIGHT && column >= 0 &&
                             (glyphs[digits[x / scale / (GLYPH_WIDTH + 1)] - '0'] >>
                                  (GLYPH_WIDTH * (GLYPH_HEIGHT - row) - 1 - column) &
                              1) != 0;
            memset(pixel_at(map, left + x, top + y), lit ? UINT8_MAX : 0, 3);
        }
    }
    return true;
}

/* Numbers that would coincide move aside, towards the middle of the map. */
static void draw_axes(const osw_sight *sights, int32_t count, const osw_pose *viewpoint,
                      const osw_image *map) {
    int32_t taken[OSW_FEW_CAMERAS][4] = {0};
    for (int32_t i = 0; i < count; i++) {
        double axis[3];
        osw_rotate_back(viewpoint->rotation, sights[i].axis, axis);
        const double latitude = atan2(axis[1], hypot(axis[0], axis[2]));
        int32_t x = (int32_t)lround(map->width * (atan2(axis[0], axis[2]) / (2 * OSW_PI) + 0.5));
        const int32_t y = (int32_t)lround(map->height * (latitude / OSW_PI + 0.5));
        const int32_t step = 4 * x > 3 * map->width ? -1 : 1;
        while (x >= 0 && x <= map->width && !draw_number(map, i, x, y, taken)) {
            x += step;
        }
    }
}

osw_status osw_rig_draw_coverage(const osw_rig *rig, const osw_image *map, osw_error *error) {
    if (!osw_image_given(map) || map->memory != OSW_HOST) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the coverage map must be in host memory");
    }
    OSW_TRY(osw_image_check(map, "the coverage map", map->width, map->height, 3, OSW_U8, error));
    osw_pose viewpoint;
    OSW_TRY(osw_rig_viewpoint(rig, OSW_AXES_LEVEL, &viewpoint, error));
    osw_sight *sights = NULL;
    OSW_TRY(osw_sights_create(rig, &sights, error));
    uint32_t *sets = osw_allocate((size_t)map->width, sizeof *sets);
    if (sets == NULL) {
        osw_free(sights);
        return OSW_FAIL(error, OSW_OUT_OF_MEMORY, "no memory for the coverage map");
    }
    for (int32_t y = 0; y < map->height; y++) {
        draw_row(sights, rig->count, &viewpoint, map, y, sets);
    }
    if (rig->count <= OSW_FEW_CAMERAS) {
        draw_axes(sights, rig->count, &viewpoint, map);
    }
    osw_free(sets);
    osw_free(sights);
    return OSW_OK;
}
