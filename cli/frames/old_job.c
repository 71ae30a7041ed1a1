#include "cli/frames/old_job.h"

bool is_version_1(const json_t *stored) {
    return json_integer_value(json_object_get(stored, "version")) == 1;
}

bool adopt_old_job(const json_t *stored, cli_settings *settings) {
    if (!is_version_1(stored) && !json_is_true(json_object_get(stored, "has_guesses"))) {
        return false;
    }
    /* Its frames were counted without those in the first camera's gaps. */
    settings->skip_gaps = true;
    /* Integer disparities and a video's colours are relative to the range. */
    int least = 0;
    int count = 0;
    if (settings->stereo.disparities == 0 && settings->near_distance == 0 &&
        json_unpack((json_t *)stored, "{s:{s:i, s:i}}", "settings", "min_disparity", &least,
                    "disparities", &count) == 0) {
        settings->stereo.disparities = count;
        settings->min_disparity = settings->min_disparity.given ? settings->min_disparity
                                                                : (optional_integer){least, true};
    }
    return true;
}

static void renew(json_t *old, const json_t *ours, const char *key) {
    json_t *value = json_object_get(ours, key);
    if (value != NULL) {
        json_object_set(old, key, value);
    }
}

static json_t *camera_in(const json_t *job, size_t index) {
    return json_array_get(json_object_get(json_object_get(job, "rig"), "cameras"), index);
}

json_t *migrate_job(const json_t *stored, const json_t *job, const cli_settings *settings) {
    const osw_stereo_options *pair = &settings->stereo;
    const struct {
        const char *key;
        bool given;
    } choices[] = {{"near", settings->near_distance != 0},
                   {"steps", settings->steps != 0},
                   {"depth_scale", settings->depth_scale != 0},
                   {"cameras_per_direction", settings->cameras_per_direction != 0},
                   {"prefilter_cap", pair->prefilter_cap != 0},
                   {"texture", pair->texture != 0},
                   {"uniqueness", pair->uniqueness != 0},
                   {"left_right", pair->left_right != 0},
                   {"speckle_size", pair->speckle_size != 0}};
    json_t *migrated = json_deep_copy(stored);
    json_t *old = json_object_get(migrated, "settings");
    json_t *ours = json_object_get(job, "settings");
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
        if (!choices[i].given) {
            renew(old, ours, choices[i].key);
        }
    }
    json_object_update_missing(old, ours);
    /* The rectified lenses that a calibration may hold were not read. */
    for (size_t i = 0; camera_in(migrated, i) != NULL; i++) {
        renew(camera_in(migrated, i), camera_in(job, i), "rectified");
    }
    renew(migrated, job, "version");
    renew(migrated, job, "omnisweep");
    json_object_set_new(migrated, "has_guesses", json_true());
    /* Image circles were always frame 0's. The fingerprint covers the masks' files. */
    renew(migrated, job, "masks");
    return migrated;
}
