/* Telling a folder's calibration from the other files in it. */
#include "io/formats/formats.h"

#include "io/files/notes.h"
#include "io/images/codecs.h"

/* How strongly a file claims to be the calibration. A broken calibration.json outranks a sound
 * backup, since falling back on that would hide the fault. */
typedef enum claim {
    NO_CLAIM,
    BROKEN_JSON,
    USUAL_NAME_ONLY,
    KNOWN_CONTENT,
    KNOWN_JSON,
    USUAL_NAME,
    CLAIM_COUNT
} claim;

static osw_status judge(const char *path, claim *verdict, osw_error *error) {
    *verdict = NO_CLAIM;
    if (!osw_is_file(path) || osw_is_image_name(path)) {
        return OSW_OK;
    }
    osw_document document;
    const osw_status status = osw_document_read(path, &document, NULL);
    if (status == OSW_OUT_OF_MEMORY) {
        return OSW_NO_MEMORY(error);
    }
    const bool broken = status != OSW_OK;
    const bool known = !broken && osw_recognise_format(&document) != NULL;
    osw_document_free(&document);

    const char *name = osw_path_name(path);
    const bool is_json = osw_same_word(osw_path_extension(path), ".json");
    if (osw_same_word(name, "rig.json") || osw_same_word(name, "calibration.json")) {
        *verdict = known || broken ? USUAL_NAME : USUAL_NAME_ONLY;
    } else if (known) {
        *verdict = is_json ? KNOWN_JSON : KNOWN_CONTENT;
    } else if (broken && is_json) {
        *verdict = BROKEN_JSON;
    }
    return OSW_OK;
}

static osw_status choose(const char *folder, const osw_paths claimants[CLAIM_COUNT],
                         const osw_read_options *options, char path[OSW_PATH_SIZE],
                         osw_error *error) {
    int best = CLAIM_COUNT - 1;
    while (best > NO_CLAIM && claimants[best].count == 0) {
        best--;
    }
    if (best == NO_CLAIM) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s: the folder holds no calibration in a known format; add Basalt's JSON, "
                        "Middlebury's calib.txt or a native rig file, or pass --rig FILE",
                        folder);
    }
    char names[400];
    if (best >= KNOWN_CONTENT && claimants[best].count > 1) {
        return OSW_FAIL(
            error, OSW_FILE_ERROR,
            "%s: the folder holds several calibrations (%s); choose one with --rig FILE", folder,
            osw_paths_describe(&claimants[best], names, sizeof names));
    }
    if (best > KNOWN_JSON && claimants[KNOWN_JSON].count > 0) {
        osw_note(options, "%s is the calibration, not %s; --rig FILE chooses another",
                 claimants[best].items[0],
                 osw_paths_describe(&claimants[KNOWN_JSON], names, sizeof names));
    }
    return osw_path_join("", claimants[best].items[0], path, error);
}

static osw_status gather(const osw_paths *entries, osw_paths claimants[CLAIM_COUNT],
                         osw_error *error) {
    for (int32_t i = 0; i < entries->count; i++) {
        claim verdict = NO_CLAIM;
        OSW_TRY(judge(entries->items[i], &verdict, error));
        OSW_TRY(osw_paths_add(&claimants[verdict], entries->items[i], error));
    }
    return OSW_OK;
}

osw_status osw_find_calibration(const char *folder, const osw_read_options *options,
                                char path[OSW_PATH_SIZE], osw_error *error) {
    osw_paths entries = {0};
    osw_paths claimants[CLAIM_COUNT] = {0};
    osw_status status = osw_list_folder(folder, &entries, error);
    if (status == OSW_OK) {
        status = gather(&entries, claimants, error);
    }
    if (status == OSW_OK) {
        status = choose(folder, claimants, options, path, error);
    }
    for (int i = 0; i < CLAIM_COUNT; i++) {
        osw_paths_free(&claimants[i]);
    }
    osw_paths_free(&entries);
    return status;
}
