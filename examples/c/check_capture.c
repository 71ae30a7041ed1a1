/* Reads a capture folder, and prints what is wrong with its rig.
 *
 *     cc check_capture.c $(pkg-config --cflags --libs omnisweep-io) */
#include <omnisweep/calibrate.h>
#include <omnisweep/io.h>

#include <stdio.h>

int main(int count, char **words) {
    if (count != 2) {
        fprintf(stderr, "usage: check_capture CAPTURE\n");
        return 2;
    }
    const char *folder = words[1];
    osw_error error;
    osw_context *context = NULL;
    osw_capture *capture = NULL;
    osw_diagnosis *diagnosis = NULL;
    osw_frame frame = {.size = sizeof frame};
    osw_diagnosis_info info = {.size = sizeof info};
    int failed =
        osw_context_create(NULL, &context, &error) ||
        osw_capture_open(&folder, 1, NULL, 0, NULL, &capture, &error) ||
        osw_capture_read(capture, 0, &frame, &error) ||
        osw_check(context, osw_capture_rig(capture), frame.images, NULL, &diagnosis, &error) ||
        osw_diagnosis_describe(diagnosis, &info, &error);

    for (int32_t i = 0; i < info.finding_count && !failed; i++) {
        osw_finding finding = {.size = sizeof finding};
        failed = osw_diagnosis_finding(diagnosis, i, &finding, &error) != OSW_OK;
        puts(finding.message);
    }
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
    } else {
        printf("%d findings from %d matches\n", info.finding_count, info.matches);
    }
    osw_diagnosis_destroy(diagnosis);
    osw_capture_destroy(capture);
    osw_context_destroy(context);
    return failed;
}
