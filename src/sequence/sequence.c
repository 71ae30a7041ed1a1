/* Creating, restarting and destroying a sequence. */
#include "base/error.h"
#include "base/memory.h"
#include "base/range.h"
#include "base/thread.h"
#include "sequence/ring.h"

#include <unistd.h>

/* One for each stage, and one with the caller. */
enum { DEFAULT_SLOTS = OSW_STAGES + 1 };

static osw_status set_up(osw_sequence *sequence, const osw_sequence_options *options,
                         osw_error *error) {
    OSW_TRY(osw_stages_create(options, &sequence->stages, error));
    for (int32_t i = 0; i < sequence->info.slots; i++) {
        osw_slot *slot = &sequence->slots[i];
        OSW_TRY(osw_stages_add_store(&sequence->stages, &slot->store, error));
        const osw_image *results = slot->store.host.results;
        slot->frame = (osw_sequence_frame){.index = -1,
                                           .slot = i,
                                           .camera_count = sequence->stages.camera_count,
                                           .images = slot->store.host.cameras,
                                           .panorama = results[OSW_PANORAMA],
                                           .distance = results[OSW_DISTANCE],
                                           .confidence = results[OSW_CONFIDENCE],
                                           .disparity = results[OSW_DISPARITY],
                                           .depth = results[OSW_DEPTH],
                                           .states = results[OSW_STATES]};
    }
    OSW_TRY(osw_stages_reset(&sequence->stages, error));
    pthread_mutex_init(&sequence->lock, NULL);
    pthread_cond_init(&sequence->changed, NULL);
    if (!osw_thread_start(&sequence->thread, osw_sequence_compute, sequence)) {
        return OSW_FAIL(error, OSW_OUT_OF_MEMORY, "the system allows no thread for a sequence");
    }
    sequence->owner = getpid();
    return OSW_OK;
}

osw_status osw_sequence_create(const osw_sequence_options *options, osw_sequence **sequence,
                               osw_error *error) {
    if (sequence == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "the place for the new sequence is NULL");
    }
    *sequence = NULL;
    osw_sequence_options chosen;
    OSW_TRY(osw_read_struct(options, &chosen, sizeof chosen, "osw_sequence_options", error));
    OSW_TRY(osw_check_range("the number of slots", chosen.slots, 0, OSW_MAX_SEQUENCE_SLOTS, error));
    OSW_TRY(osw_check_range("the temporal switch", chosen.temporal, OSW_OFF, 1, error));
    const int32_t slots = chosen.slots != 0 ? chosen.slots : DEFAULT_SLOTS;
    osw_sequence *created = osw_allocate(1, sizeof *created + slots * sizeof *created->slots);
    if (created == NULL) {
        return OSW_FAIL(error, OSW_OUT_OF_MEMORY, "out of memory for a sequence");
    }
    created->info.slots = slots;
    created->end = INT64_MAX;
    const osw_status status = set_up(created, &chosen, error);
    created->stages.arena.error = NULL;
    if (status != OSW_OK) {
        osw_sequence_destroy(created);
        return status;
    }
    *sequence = created;
    return OSW_OK;
}

void osw_sequence_destroy(osw_sequence *sequence) {
    if (sequence == NULL) {
        return;
    }
    if (osw_sequence_enter(sequence, NULL) == OSW_OK) {
        sequence->closing = true;
        osw_sequence_leave(sequence);
        pthread_join(sequence->thread, NULL);
        pthread_cond_destroy(&sequence->changed);
        pthread_mutex_destroy(&sequence->lock);
    }
    osw_stages_destroy(&sequence->stages);
    osw_free(sequence);
}

osw_status osw_sequence_describe(osw_sequence *sequence, osw_sequence_info *info,
                                 osw_error *error) {
    OSW_TRY(osw_sequence_enter(sequence, error));
    const osw_sequence_info totals = sequence->info;
    osw_sequence_leave(sequence);
    return osw_write_struct(info, &totals, sizeof totals, "osw_sequence_info", error);
}

osw_status osw_sequence_restart(osw_sequence *sequence, osw_error *error) {
    OSW_TRY(osw_sequence_enter(sequence, error));
    sequence->cancelled = true;
    while (sequence->computing) {
        pthread_cond_wait(&sequence->changed, &sequence->lock);
    }
    const osw_status status = osw_stages_reset(&sequence->stages, error);
    if (status == OSW_OK) {
        for (int32_t i = 0; i < sequence->info.slots; i++) {
            sequence->slots[i].state = OSW_SLOT_FREE;
            sequence->slots[i].frame.index = -1;
        }
        sequence->borrowed = sequence->started = 0;
        sequence->end = INT64_MAX;
        sequence->cancelled = false;
        sequence->status = OSW_OK;
    }
    osw_sequence_leave(sequence);
    return status;
}
