/* COLMAP's text and binary lists hold the same fields in the same order, so one reader serves both.
 * They are streamed, since most of an image list is points. */
#ifndef OSW_IO_FORMATS_COLMAP_RECORDS_H
#define OSW_IO_FORMATS_COLMAP_RECORDS_H

#include "io/formats/colmap/model.h"

#include <stdio.h>

#define OSW_COLMAP_SEPARATORS " \t,\r\n"

typedef struct osw_records {
    const osw_document *document;
    FILE *file;
    bool faulty;       /* some field was missing or malformed. Later ones read as zero */
    int64_t number;    /* of the line, or of the binary record */
    int64_t remaining; /* binary records */
    bool held;         /* the line is a record that has yet to be returned */
    const char *next;  /* in the line */
    char line[64 << 10];
} osw_records;

osw_status osw_records_open(const osw_document *document, osw_records *records, osw_error *error);
void osw_records_close(osw_records *records);

/* Returns false at the end, or after a fault. */
bool osw_records_next(osw_records *records);

/* Whether a text's record has fields left. */
bool osw_records_have_more(osw_records *records);

double osw_take_number(osw_records *records);

/* `bytes` is its width in a binary file. */
int32_t osw_take_integer(osw_records *records, size_t bytes);
void osw_take_word(osw_records *records, char *word, size_t size);

/* The rest of the line, or up to a zero byte. */
void osw_take_name(osw_records *records, char name[OSW_COLMAP_NAME_SIZE]);
void osw_skip_points(osw_records *records);

/* Whether the line reads as an image's: nine numbers and then a name. */
bool osw_is_image_record(const char *line);

#endif
