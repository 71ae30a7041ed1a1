#include "cli/frames/video_format.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { DEFAULT_RATE = 30, DEFAULT_CRF = 18 };

static frame_rate choose_rate(const cli_job *job, const char **sound) {
    const frame_rate given = job->settings->rate;
    const frame_rate recorded = {job->format.rate_numerator, job->format.rate_denominator};
    *sound = job->format.sound;
    if (given.numerator == 0) {
        return recorded.numerator > 0 ? recorded : (frame_rate){DEFAULT_RATE, 1};
    }
    const double speed =
        (double)given.numerator * recorded.denominator / given.denominator / recorded.numerator;
    if (*sound != NULL && !(fabs(speed - 1) < 1e-4)) {
        notef(job->console, "the sound is left out, since --fps changes the speed");
        *sound = NULL;
    }
    return given;
}

osw_status choose_video_format(const cli_task *task, video_format *format) {
    const cli_job *job = &task->job;
    const cli_settings *settings = job->settings;
    const bool is_matroska = strcasecmp(strrchr(settings->output, '.'), ".mkv") == 0;
    const osw_codec usual = is_matroska ? OSW_CODEC_FFV1 : OSW_CODEC_H264;
    const osw_codec codec = settings->codec != 0 ? (osw_codec)settings->codec : usual;
    const bool is_lossless = codec == OSW_CODEC_FFV1;
    const int32_t of_pair = is_lossless ? OSW_FILE_DISPARITY : OSW_FILE_PREVIEW;
    format->file = task->stitcher != NULL ? OSW_FILE_PANORAMA
                   : settings->files != 0 ? task_files(task)
                                          : of_pair;
    const bool has_values = format->file == OSW_FILE_DISPARITY;
    if (is_lossless && !is_matroska) {
        return MISUSE(job->console, "--codec ffv1 needs a .mkv file");
    }
    if (has_values && !is_lossless) {
        return MISUSE(job->console, "a lossy video would spoil the disparity's values; write a "
                                    ".mkv file with ffv1, or its colours with --write preview");
    }
    if (is_lossless && settings->crf != 0) {
        notef(job->console, "--crf is ignored, since ffv1 is lossless");
    }
    const frame_rate rate = choose_rate(job, &format->sound);
    const int32_t crf = settings->crf != 0 ? settings->crf : DEFAULT_CRF;
    format->options = (osw_video_options){
        .size = sizeof format->options,
        .codec = codec,
        .width = task->width,
        .height = task->height,
        .channels = has_values ? 1 : 3,
        .type = has_values ? OSW_U16 : OSW_U8,
        .rate_numerator = rate.numerator,
        .rate_denominator = rate.denominator,
        .rate_factor = is_lossless ? 0 : crf,
        .frame_count = job->format.frame_count > 0 ? job->format.frame_count : 0};
    if (task->stitcher != NULL) {
        format->options.channels = job->format.channels;
        format->options.type = job->format.type;
    }
    return OSW_OK;
}

json_t *describe_video_format(const video_format *format) {
    const osw_video_options *options = &format->options;
    return json_pack("{s:s, s:i, s:f}", "codec", codec_names[options->codec], "crf",
                     options->rate_factor, "fps",
                     (double)options->rate_numerator / options->rate_denominator);
}

osw_status colour_disparity(const cli_task *task, const osw_sequence_frame *frame,
                            osw_image *picture, osw_error *error) {
    if (picture->data == NULL) {
        TRY(osw_image_create(task->width, task->height, 3, OSW_U8, picture, error));
    }
    return osw_disparity_to_colour(&frame->disparity, task->min_disparity, task->disparities,
                                   picture, error);
}

/* Sixteenths of a pixel above one less than the range's start, which suits any range. A video has
 * no other file to tell too near from unknown, so the greatest value stands for it. */
static osw_status count_sixteenths(const cli_task *task, const osw_image *disparity,
                                   osw_image *picture, osw_error *error) {
    if (picture->data == NULL) {
        TRY(osw_image_create(task->width, task->height, 1, OSW_U16, picture, error));
    }
    const float *from = disparity->data;
    uint16_t *to = picture->data;
    const float zero = (float)(task->min_disparity - 1);
    for (int64_t i = 0; i < (int64_t)task->width * task->height; i++) {
        const float value = 16 * (from[i] - zero) + 0.5F;
        to[i] = value >= UINT16_MAX ? UINT16_MAX : value >= 1 ? (uint16_t)value : 0;
    }
    return OSW_OK;
}

osw_status draw_video_frame(const cli_task *task, const video_format *format,
                            const osw_sequence_frame *frame, osw_image *picture, osw_error *error) {
    if (format->file == OSW_FILE_PANORAMA) {
        return OSW_OK;
    }
    return format->file == OSW_FILE_PREVIEW
               ? colour_disparity(task, frame, picture, error)
               : count_sixteenths(task, &frame->disparity, picture, error);
}
