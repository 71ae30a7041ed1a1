/* Aligning a job's rig with its pictures, before the plan is made. */
#ifndef OSW_CLI_ALIGNMENT_H
#define OSW_CLI_ALIGNMENT_H

#include "cli/job.h"

#include <omnisweep/calibrate.h>

/* All zero for a job without a rig, or with --align off. */
typedef struct cli_alignment {
    osw_alignment found;
    osw_rig *rig; /* NULL if the capture's own serves */
} cli_alignment;

/* `images` are the key frame's, from the capture. They may be read anew. `late` is as in osw_frame.
 */
osw_status align_job(cli_job *job, osw_image *images, uint32_t late, cli_alignment *alignment);
void release_alignment(cli_alignment *alignment);

/* The rig to plan with. NULL for a job without one. */
const osw_rig *aligned_rig(const cli_job *job, const cli_alignment *alignment);

/* The report's key `alignment`, and the summary's line. Neither is there unless the rig was
 * examined. */
json_t *report_alignment(const cli_job *job, const cli_alignment *alignment);
void summarise_alignment(const cli_job *job, const cli_alignment *alignment);

#endif
