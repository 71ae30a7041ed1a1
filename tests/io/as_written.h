/* Other programs' view of an exported rig, without any of the library's readers or lenses. */
#ifndef OSW_TESTS_IO_AS_WRITTEN_H
#define OSW_TESTS_IO_AS_WRITTEN_H

/* Takes a point in the rig's frame to a pixel, with integer centres, by the file or folder that has
 * the format's name. Where the text gives a pose twice, both must agree. */
void project_as_written(const char *format, int camera, const double point[3], double pixel[2]);

#endif
