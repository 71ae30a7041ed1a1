/* A short simulated video, and what a bare plan on the CPU makes of it. */
#ifndef OSW_TESTS_SEQUENCE_REEL_H
#define OSW_TESTS_SEQUENCE_REEL_H

#include <omnisweep/sequence.h>
#include <stdbool.h>

enum { REEL_FRAMES = OSW_TEMPORAL_FRAMES + 6, REEL_CAMERAS = 3, REEL_RESULTS = 3 };

typedef struct reel {
    bool is_pair; /* for a stereo plan, and then with a mask */
    osw_context *cpu;
    osw_rig *rig;
    osw_image masks[2];
    osw_image images[REEL_FRAMES][REEL_CAMERAS];
    osw_image results[2][REEL_FRAMES][REEL_RESULTS]; /* without the temporal filter, and with it */
} reel;

/* cmocka group fixtures. The state is two reels: a rig's and a pair's. */
int set_up_reels(void **state);
int tear_down_reels(void **state);

/* Options that hold a new plan for the reel, and its masks. */
osw_sequence_options plan_reel(const reel *video, osw_context *context);
osw_sequence *open_sequence(const osw_sequence_options *options);

/* Destroys the plan too. */
void close_sequence(osw_sequence *sequence, const osw_sequence_options *options);

const osw_sequence_frame *borrow_frame(osw_sequence *sequence);
const osw_sequence_frame *take_frame(osw_sequence *sequence);
void push_frame(osw_sequence *sequence, const reel *video, int32_t number, bool wanted);

/* The frame's images, and all three results. */
bool matches_reel(const osw_sequence_frame *frame, const reel *video, int32_t number,
                  bool temporal);

/* Takes a frame, compares it and releases it. */
void expect_frame(osw_sequence *sequence, const reel *video, int32_t number, bool temporal);

#endif
