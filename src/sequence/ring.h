/* The inside of a sequence: its slots, and who has each. */
#ifndef OSW_SEQUENCE_RING_H
#define OSW_SEQUENCE_RING_H

#include "sequence/stages.h"

#include <pthread.h>
#include <sys/types.h>

/* In the order that a frame passes through them. */
typedef enum osw_slot_state {
    OSW_SLOT_FREE,
    OSW_SLOT_BORROWED,
    OSW_SLOT_SUBMITTED,
    OSW_SLOT_STARTED, /* a GPU may still be at it. An unwanted frame is borrowed again from here */
    OSW_SLOT_TAKEN
} osw_slot_state;

typedef struct osw_slot {
    osw_sequence_frame frame;
    osw_frame_store store;
    osw_slot_state state;
    bool wanted;
} osw_slot;

struct osw_sequence {
    osw_stages stages;
    pid_t owner; /* the process that has the thread; 0 until it runs */
    pthread_t thread;

    pthread_mutex_t lock; /* guards what follows, and the slots' states and indices */
    pthread_cond_t changed;
    int64_t borrowed; /* the next frame's index */
    int64_t started;  /* the index of the next frame to compute */
    int64_t end;      /* the first index that is never computed; INT64_MAX while frames may come */
    bool computing;   /* the thread is using a slot */
    bool cancelled;
    bool closing;
    osw_status status; /* the first failure, which ends the sequence */
    osw_error error;
    osw_sequence_info info;
    osw_slot slots[];
};

/* Refuses NULL, and a sequence that another process made. Otherwise takes the lock. */
osw_status osw_sequence_enter(osw_sequence *sequence, osw_error *error);

/* Wakes whoever waits, and gives the lock up. */
void osw_sequence_leave(osw_sequence *sequence);

/* The body of the sequence's thread. */
void *osw_sequence_compute(void *argument);

#endif
