/* Tiny captures in the working folder, whose pictures are told apart by their values. */
#ifndef OSW_TESTS_IO_CAPTURES_H
#define OSW_TESTS_IO_CAPTURES_H

#include "scratch.h"

enum { WIDTH = 64, HEIGHT = 40 };

osw_camera camera_in_row(int place);

/* These two write rig.json. `names` may be NULL, for cam0, cam1 and so on. */
void write_cameras(const osw_camera *cameras, int count);
void write_rig(int count, const char *const *names);

/* An image whose halves each have one value, in folders that are made if need be. */
void write_halves(const char *path, int width, int height, int channels, osw_type type, float left,
                  float right);

/* Each has the value 100 plus its place in the list, which ends with NULL. */
void write_pictures(const char *const *paths);
#define PICTURES(...) write_pictures((const char *[]){__VA_ARGS__, NULL})

osw_capture *open_here(void);
void assert_unreadable(const char *cause);

/* `expected` is the frame's name and then the last sample of each camera: "0: 100 101". */
void assert_frame(osw_capture *capture, int64_t index, const char *expected);
void assert_only_frame(const char *expected);

#endif
