/* Aligning a rig before a job, finding its faults, and repairing its calibration, all from ordinary
 * footage. Link libomnisweep_calibrate.
 *
 * A frame is one host image for each camera, in the rig's order and of its size, with 1 or 3
 * channels of OSW_U8 or OSW_U16. Angles are degrees. */
#ifndef OMNISWEEP_CALIBRATE_H
#define OMNISWEEP_CALIBRATE_H

#include <omnisweep/context.h>
#include <omnisweep/rig.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OSW_MAX_ALIGNED_CAMERAS 32

typedef enum osw_alignment_outcome {
    OSW_ALIGNMENT_UNCHECKED = 0, /* the pictures hold too little to tell: try a later frame */
    OSW_ALIGNMENT_FITS = 1,      /* the calibration needs no correction */
    OSW_ALIGNMENT_ALIGNED = 2,   /* cameras were turned, or a principal point moved */
    OSW_ALIGNMENT_RECTIFIED = 3, /* a pair's images are rectified, so those cameras are used */
    OSW_ALIGNMENT_MISFIT = 4     /* it does not fit, and no turn mends that: see osw_check */
} osw_alignment_outcome;

/* "unchecked", "fits", "aligned", "rectified" or "misfit"; "unknown" for any other number. */
OSW_API const char *osw_alignment_outcome_name(osw_alignment_outcome outcome);

/* What osw_align measured and did. The errors are as in osw_diagnosis_info. */
typedef struct osw_alignment {
    uint32_t size;
    osw_alignment_outcome outcome;
    int32_t matches;
    uint32_t left_out; /* a bit for each camera whose picture was not believed */
    double error_before;
    double error_after;
    /* Pixels by which a pair's second principal point was moved across the baseline. */
    double shift;
    double turns[OSW_MAX_ALIGNED_CAMERAS]; /* by which each camera was turned */
    char message[512];                     /* one sentence for the user */
    int32_t is_tentative; /* 1 if another frame may change the outcome: see osw_align_confirm */
    int32_t reserved;
} osw_alignment;

/* Measures whether the calibration fits the pictures, and corrects small turns of its cameras where
 * matches that the fit has not seen clearly improve. Call it once, before making a plan.
 *
 * `images` holds `frame_count` frames, one after another. One will do. With a second from another
 * moment, a camera that is frozen or late is not mistaken for a turned one. The images may be in
 * device memory too, and must be complete. One with NULL `data` is left out, as a late camera's
 * should be. This allocates and blocks.
 *
 * `aligned` gets a new rig with the masks, or NULL if the given one is to be used. For results in
 * the same axes either way, take osw_rig_viewpoint of the given rig. Neither depends on the device
 * or the threads. `alignment` may be NULL.
 *
 * Weak evidence is no failure, nor is a rig of one camera. It does fail for a pair whose images are
 * rectified while the rig has only the raw cameras, since every distance would be wrong. */
OSW_API osw_status osw_align(osw_context *context, const osw_rig *rig, const osw_image *images,
                             int32_t frame_count, osw_rig **aligned, osw_alignment *alignment,
                             osw_error *error);

/* One frame cannot tell a turned camera from a frozen one on a rig that has since moved, and may
 * show too little. This aligns again by `images`: the same frame, and then one or more from other
 * moments. `aligned` and `alignment` hold what osw_align gave. If the outcome or the cameras left
 * out now differ, both are replaced and the earlier rig is destroyed. Otherwise they stand, so that
 * a recording gives the same results as its frames do live. */
OSW_API osw_status osw_align_confirm(osw_context *context, const osw_rig *rig,
                                     const osw_image *images, int32_t frame_count,
                                     osw_rig **aligned, osw_alignment *alignment, osw_error *error);

/* What a check or a refinement found. */
typedef struct osw_diagnosis osw_diagnosis;

/* An error is the median angle by which matches miss their epipolar planes; NaN without matches. */
typedef struct osw_diagnosis_info {
    uint32_t size;
    int32_t finding_count;
    int32_t pair_count; /* of cameras that overlap */
    int32_t frames;
    int32_t matches;
    int32_t held_out;    /* how many of them no fit has seen. The errors are theirs */
    double error_before; /* with the rig as it was given */
    double error_after;  /* with the fitted one */
    int32_t unchecked;   /* cameras with too few matches for their geometry to be judged */
    int32_t reserved;    /* zero */
} osw_diagnosis_info;

typedef struct osw_finding {
    uint32_t size;
    int32_t camera; /* -1 for the rig as a whole */
    /* Of a check: "rotation", "exposure", "units", "order", "inverted", "size", "overlap",
     * "mismatch" or "geometry". Of a refinement: "evidence". Later versions may add more. */
    char kind[24];
    char message[1024]; /* with the remedy */
} osw_finding;

typedef struct osw_pair_figures {
    uint32_t size;
    int32_t cameras[2];
    int32_t matches;
    double overlap;      /* the share of the narrower view that the other camera sees too */
    double baseline;     /* metres */
    double error_before; /* of all the pair's matches */
    double error_after;
    double gain[3]; /* the second camera's red, green and blue over the first's; NaN if unknown */
} osw_pair_figures;

typedef struct osw_camera_figures {
    uint32_t size;
    int32_t matches;
    double turn;        /* from the given rotation to the fitted one */
    double uncertainty; /* of the turn, in its least certain direction */
    double shift;       /* metres from the given position to the fitted one */
    double gain[3];     /* over the median camera's; NaN if unknown */
} osw_camera_figures;

OSW_API void osw_diagnosis_destroy(osw_diagnosis *diagnosis);
OSW_API osw_status osw_diagnosis_describe(const osw_diagnosis *diagnosis, osw_diagnosis_info *info,
                                          osw_error *error);
OSW_API osw_status osw_diagnosis_finding(const osw_diagnosis *diagnosis, int32_t index,
                                         osw_finding *finding, osw_error *error);
OSW_API osw_status osw_diagnosis_pair(const osw_diagnosis *diagnosis, int32_t index,
                                      osw_pair_figures *pair, osw_error *error);
OSW_API osw_status osw_diagnosis_camera(const osw_diagnosis *diagnosis, int32_t index,
                                        osw_camera_figures *camera, osw_error *error);

typedef struct osw_check_options {
    uint32_t size;
    int32_t units_confirmed; /* if not zero, an unlikely size of rig is no finding */
    /* The cameras as calibrated, if the rig is that one stretched to the images' sizes. */
    const osw_rig *calibrated;
} osw_check_options;

/* Examines 2 to 32 cameras on one frame. A sound rig has no findings, but neither has one whose
 * cameras are `unchecked`. `options` may be NULL. */
OSW_API osw_status osw_check(osw_context *context, const osw_rig *rig, const osw_image *images,
                             const osw_check_options *options, osw_diagnosis **diagnosis,
                             osw_error *error);

/* Collects matches from frames of one rig. One thread may use it at a time. */
typedef struct osw_refiner osw_refiner;

typedef struct osw_refine_options {
    uint32_t size;
    int32_t positions; /* if not zero, they are adjusted too. The rig keeps its size and centroid */
    int32_t lenses;    /* likewise, the lens parameters */
    int32_t reserved;  /* zero */
    double max_turn;   /* how far out two cameras are expected to be, up to 20. Default 4 */
} osw_refine_options;

/* Copies the rig, of 2 to 32 cameras. `options` may be NULL. */
OSW_API osw_status osw_refiner_create(osw_context *context, const osw_rig *rig,
                                      const osw_refine_options *options, osw_refiner **refiner,
                                      osw_error *error);
OSW_API void osw_refiner_destroy(osw_refiner *refiner);
OSW_API osw_status osw_refiner_add_frame(osw_refiner *refiner, const osw_image *images,
                                         osw_error *error);

/* Fits the frames so far. `refined` gets a new rig, with the masks; it is the given one again if
 * nothing would improve it. When the evidence is too weak the call still succeeds, `refined` gets
 * NULL, and the findings say what to do. Beside a rig, they are warnings. */
OSW_API osw_status osw_refiner_solve(const osw_refiner *refiner, osw_rig **refined,
                                     osw_diagnosis **diagnosis, osw_error *error);

#ifdef __cplusplus
}
#endif
#endif
