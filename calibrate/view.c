#include "calibrate/view.h"

#include "base/error.h"
#include "base/image.h"
#include "geometry/pose.h"
#include "rig/image_value.h"

#include <stdio.h>
#include <string.h>

/* Finer pictures are seldom sharp enough to add precision, and a swatch shows less of them. */
enum { LONGEST_SIDE = 2048, LEAST_SIDE = 32, ZONES = 12 };

osw_status osw_check_matchable(const osw_context *context, const osw_rig *rig, osw_error *error) {
    if (context == NULL || rig == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the context or the rig is NULL");
    }
    if (rig->count < 2 || rig->count > OSW_CAMERAS) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "checking and refining take 2 to %d cameras, but the rig has %d",
                        OSW_CAMERAS, rig->count);
    }
    for (int32_t i = 0; i < rig->count; i++) {
        OSW_TRY(osw_check_camera_size(&rig->cameras[i].camera, LEAST_SIDE, "matching", error));
    }
    return OSW_OK;
}

/* The factor by which a camera's images are reduced. */
static int32_t reduction_of(const osw_rig *rig, int32_t camera) {
    double coarsest = INFINITY;
    for (int32_t i = 0; i < rig->count; i++) {
        coarsest = fmin(coarsest, osw_lens_density(&rig->cameras[i].lens));
    }
    const osw_rig_camera *own = &rig->cameras[camera];
    const int32_t shorter = osw_min(own->camera.width, own->camera.height);
    const int32_t to_fit =
        osw_divide_up(osw_max(own->camera.width, own->camera.height), LONGEST_SIDE);
    const double to_match = fmin(osw_lens_density(&own->lens) / coarsest + 0.3, shorter / 200.0);
    return osw_clamp(osw_max(to_fit, (int32_t)to_match), 1, shorter / LEAST_SIDE);
}

/* A 16-bit picture may use little of its range. */
static float find_white(const osw_image *image) {
    float white = 1;
    for (int32_t y = 0; y < image->height && image->type == OSW_U16; y++) {
        const uint16_t *row = osw_image_row(image, y);
        for (int32_t x = 0; x < image->width * image->channels; x++) {
            white = (float)row[x] > white ? (float)row[x] : white;
        }
    }
    return image->type == OSW_U16 ? white : 255;
}

typedef struct reducing {
    const osw_rig_camera *camera;
    osw_view *view;
    float scale;
} reducing;

static void reduce_row(void *argument, int32_t y, int32_t worker) {
    (void)worker;
    const reducing *job = argument;
    const osw_view *view = job->view;
    const osw_image *image = view->image;
    const int32_t factor = view->reduction;
    const int32_t run = factor * image->channels;
    uint8_t *usable = view->usable + (size_t)y * view->width;
    memset(usable, 1, view->width);
    for (int32_t j = y * factor; j < (y + 1) * factor && osw_is_masked(job->camera); j++) {
        uint8_t mask[OSW_MAX_IMAGE_SIDE];
        osw_mask_span(job->camera, 0, j, image->width, mask);
        for (int32_t x = 0; x < view->width; x++) {
            usable[x] &= mask[x * factor] != 0 && mask[(x + 1) * factor - 1] != 0;
        }
    }
    for (int32_t x = 0; x < view->width; x++) {
        float sum = 0;
        for (int32_t j = y * factor; j < (y + 1) * factor; j++) {
            for (int32_t i = x * run; i < (x + 1) * run; i++) {
                sum += osw_image_value(osw_image_row(image, j), image->type, i);
            }
        }
        view->grey[(size_t)y * view->width + x] = (uint8_t)(sum * job->scale + 0.5F);
    }
}

/* Takes the strongest of every zone, then the second strongest, and so on. */
static void spread_corners(osw_view *view, const osw_corner *found, int32_t count, int32_t *ranks) {
    int32_t in_zone[ZONES][ZONES] = {{0}};
    int32_t deepest = 0;
    for (int32_t i = 0; i < count; i++) {
        const int32_t row =
            osw_clamp((int32_t)(found[i].y * ZONES / (float)view->height), 0, ZONES - 1);
        const int32_t column =
            osw_clamp((int32_t)(found[i].x * ZONES / (float)view->width), 0, ZONES - 1);
        ranks[i] = in_zone[row][column]++;
        deepest = osw_max(deepest, ranks[i]);
    }
    const float factor = (float)view->reduction;
    for (int32_t rank = 0; rank <= deepest; rank++) {
        for (int32_t i = 0; i < count; i++) {
            if (ranks[i] == rank) {
                view->corners[view->corner_count++] =
                    (osw_corner){(found[i].x + 0.5F) * factor - 0.5F,
                                 (found[i].y + 0.5F) * factor - 0.5F, found[i].score};
            }
        }
    }
}

static osw_status find_corners(osw_arena *arena, osw_view *view) {
    osw_corner *found = osw_arena_host(arena, OSW_MAX_VIEW_CORNERS, sizeof *found);
    int32_t *ranks = osw_arena_host(arena, OSW_MAX_VIEW_CORNERS, sizeof *ranks);
    view->corners = osw_arena_host(arena, OSW_MAX_VIEW_CORNERS, sizeof *view->corners);
    OSW_TRY(arena->status);
    const osw_corners_options options = {.size = sizeof options,
                                         .width = view->width,
                                         .height = view->height,
                                         .max_corners = OSW_MAX_VIEW_CORNERS};
    osw_corners *detector = NULL;
    OSW_TRY(osw_corners_create(arena->context, &options, &detector, arena->error));
    const osw_image grey = {.data = view->grey,
                            .stride = view->width,
                            .width = view->width,
                            .height = view->height,
                            .channels = 1};
    osw_image mask = grey;
    mask.data = view->usable;
    int32_t count = 0;
    const osw_corner_list list = {
        .size = sizeof list, .corners = found, .count = &count, .capacity = OSW_MAX_VIEW_CORNERS};
    const osw_status status = osw_corners_run(detector, &grey, &mask, &list, NULL, arena->error);
    osw_corners_destroy(detector);
    spread_corners(view, found, status == OSW_OK ? count : 0, ranks);
    return status;
}

static osw_status check_image(const osw_image *image, const osw_camera *camera, osw_error *error) {
    char name[OSW_MAX_NAME + 32];
    (void)snprintf(name, sizeof name, "the image of camera %s", camera->name);
    return osw_host_image_check(image, name, camera->width, camera->height,
                                image->channels == 1 ? 1 : 3,
                                image->type == OSW_U16 ? OSW_U16 : OSW_U8, error);
}

osw_status osw_look(osw_arena *arena, const osw_rig *rig, const osw_image *images, osw_eye *eyes) {
    if (images == NULL) {
        return OSW_FAIL(arena->error, OSW_INVALID_ARGUMENT, "the images are missing");
    }
    osw_view *views = osw_arena_host(arena, rig->count, sizeof *views);
    OSW_TRY(arena->status);
    for (int32_t i = 0; i < rig->count; i++) {
        const osw_rig_camera *camera = &rig->cameras[i];
        OSW_TRY(check_image(&images[i], &camera->camera, arena->error));
        const int32_t factor = reduction_of(rig, i);
        osw_view *view = &views[i];
        *view = (osw_view){.image = &images[i],
                           .reduction = factor,
                           .width = images[i].width / factor,
                           .height = images[i].height / factor};
        view->grey = osw_arena_host(arena, view->height, view->width);
        view->usable = osw_arena_host(arena, view->height, view->width);
        OSW_TRY(arena->status);
        reducing job = {
            camera, view,
            255 / (find_white(&images[i]) * (float)(factor * factor * images[i].channels))};
        osw_pool_run(osw_context_pool(arena->context), view->height, reduce_row, &job);
        OSW_TRY(find_corners(arena, view));
        eyes[i] = (osw_eye){view, camera->lens, camera->camera.pose};
    }
    return OSW_OK;
}

double osw_nearest_neighbour(const osw_eye *eyes, int32_t count, int32_t index) {
    double nearest = INFINITY;
    for (int32_t i = 0; i < count; i++) {
        nearest = i != index ? fmin(nearest, osw_pose_distance(&eyes[i].pose, &eyes[index].pose))
                             : nearest;
    }
    return nearest;
}

double osw_eye_density(const osw_eye *eye) {
    return osw_lens_density(&eye->lens) / eye->view->reduction;
}

bool osw_view_shows(const osw_view *view, const double pixel[2]) {
    const double x = (pixel[0] + 0.5) / view->reduction;
    const double y = (pixel[1] + 0.5) / view->reduction;
    return x >= 0 && y >= 0 && x < view->width && y < view->height &&
           view->usable[(size_t)y * view->width + (size_t)x] != 0;
}

bool osw_eye_ray(const osw_eye *eye, const double pixel[2], double ray[3]) {
    double own[3];
    const bool found = osw_lens_unproject(&eye->lens, pixel, own);
    osw_rotate(eye->pose.rotation, own, ray);
    return found;
}

bool osw_also_sees(const osw_eye *eye, const osw_eye *other, const double ray[3], double parallax) {
    double towards[3];
    osw_subtract(eye->pose.position, other->pose.position, towards);
    osw_normalise(towards);
    for (int i = 0; i < 3; i++) {
        towards[i] = ray[i] + parallax * towards[i];
    }
    double point[3];
    double pixel[2];
    osw_rotate_back(other->pose.rotation, towards, point);
    return osw_lens_project(&other->lens, point, pixel) && osw_view_shows(other->view, pixel);
}

double osw_shared_view(const osw_eye *eye, const osw_eye *other) {
    enum { LATTICE = 32, DISTANCES = 4 };
    const osw_image *image = eye->view->image;
    double whole = 0;
    double shared[DISTANCES] = {0};
    for (int32_t i = 0; i < LATTICE * LATTICE; i++) {
        /* Staggered, so that a thin overlap along an edge is not missed. */
        const int32_t row = i / LATTICE;
        const double pixel[2] = {
            (i % LATTICE + (row + 0.5) / LATTICE) * image->width / LATTICE - 0.5,
            (row + (i % LATTICE + 0.5) / LATTICE) * image->height / LATTICE - 0.5};
        double own[3];
        double jacobian[6];
        if (!osw_view_shows(eye->view, pixel) || !osw_lens_unproject(&eye->lens, pixel, own) ||
            !osw_lens_jacobian(&eye->lens, own, jacobian)) {
            continue;
        }
        double normal[3];
        double ray[3];
        osw_cross(jacobian, jacobian + 3, normal);
        osw_rotate(eye->pose.rotation, own, ray);
        /* By a fold, one sample would stand for any solid angle. */
        const double area = 1 / fmax(osw_length(normal), 0.02 * eye->lens.fx * eye->lens.fy);
        whole += area;
        for (int32_t k = 0; k < DISTANCES; k++) {
            shared[k] += osw_also_sees(eye, other, ray, 0.12 * k) ? area : 0;
        }
    }
    return whole > 0 ? fmax(fmax(shared[0], shared[1]), fmax(shared[2], shared[3])) / whole : 0;
}
