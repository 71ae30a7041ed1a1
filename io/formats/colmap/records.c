#include "io/formats/colmap/records.h"

#include "io/formats/lines.h"

#include <errno.h>
#include <math.h>
#include <string.h>

/* Blank lines and comments must not keep the reader busy either. */
enum { MAX_LINES = 4 * OSW_COLMAP_MAX_IMAGES, MAX_WORD = 64, POINT_BYTES = 24 };

static uint64_t take_bits(osw_records *records, size_t count) {
    unsigned char bytes[8] = {0};
    records->faulty = records->faulty || fread(bytes, 1, count, records->file) != count;
    uint64_t bits = 0;
    for (size_t i = 0; i < count && !records->faulty; i++) {
        bits |= (uint64_t)bytes[i] << 8 * i;
    }
    return bits;
}

osw_status osw_records_open(const osw_document *document, osw_records *records, osw_error *error) {
    const bool in_memory = !document->binary && document->bytes <= OSW_MAX_DOCUMENT_BYTES;
    *records = (osw_records){.document = document, .next = ""};
    records->file = in_memory ? fmemopen(document->text, strlen(document->text), "r")
                              : fopen(document->path, "rbe");
    if (records->file == NULL) {
        return OSW_CANNOT(error, "open", document->path);
    }
    if (document->binary) {
        records->remaining = osw_take_integer(records, 8);
    }
    return OSW_OK;
}

void osw_records_close(osw_records *records) { (void)fclose(records->file); }

/* Fills the line, and tells whether that was all of it by the zero in its last place. */
static bool read_piece(osw_records *records, char *piece, size_t size, bool *cut) {
    piece[size - 1] = '\n';
    if (fgets(piece, (int)size, records->file) == NULL) {
        return false;
    }
    *cut = piece[size - 1] == '\0' && piece[size - 2] != '\n';
    return true;
}

/* Keeps only the start of a long line. */
static bool read_line(osw_records *records) {
    bool cut = false;
    if (!read_piece(records, records->line, sizeof records->line, &cut)) {
        records->faulty |= ferror(records->file) != 0;
        return false;
    }
    char rest[16 << 10];
    while (cut && read_piece(records, rest, sizeof rest, &cut)) {
    }
    const bool marked = records->number == 0 && osw_starts_with(records->line, "\xef\xbb\xbf");
    records->next = records->line + (marked ? 3 : 0);
    records->faulty |= ++records->number > MAX_LINES;
    return !records->faulty;
}

bool osw_records_have_more(osw_records *records) {
    records->next += strspn(records->next, OSW_COLMAP_SEPARATORS);
    return !records->faulty && *records->next != '\0' && *records->next != '#';
}

bool osw_records_next(osw_records *records) {
    if (records->faulty) {
        return false;
    }
    if (records->document->binary) {
        records->number++;
        return records->remaining-- > 0;
    }
    while (records->held || read_line(records)) {
        records->held = false;
        if (osw_records_have_more(records)) {
            return true;
        }
    }
    return false;
}

static size_t take_letters(osw_records *records, const char **start) {
    records->faulty = !osw_records_have_more(records);
    *start = records->next;
    const size_t length = records->faulty ? 0 : strcspn(*start, OSW_COLMAP_SEPARATORS);
    records->next += length;
    records->faulty |= length > MAX_WORD;
    return length;
}

double osw_take_number(osw_records *records) {
    double number = 0;
    if (records->document->binary) {
        const uint64_t bits = take_bits(records, sizeof number);
        memcpy(&number, &bits, sizeof number);
        records->faulty |= !isfinite(number);
    } else {
        const char *start = NULL;
        const size_t length = take_letters(records, &start);
        records->faulty |= !osw_parse_number(start, length, &number);
    }
    return records->faulty ? 0 : number;
}

int32_t osw_take_integer(osw_records *records, size_t bytes) {
    const double number =
        records->document->binary ? (double)take_bits(records, bytes) : osw_take_number(records);
    int32_t integer = 0;
    records->faulty |= number < 0 || !osw_whole_number(number, &integer);
    return integer;
}

void osw_take_word(osw_records *records, char *word, size_t size) {
    const char *start = NULL;
    const size_t length = take_letters(records, &start);
    (void)snprintf(word, size, "%.*s", (int)length, start);
}

void osw_take_name(osw_records *records, char name[OSW_COLMAP_NAME_SIZE]) {
    size_t length = 0;
    if (records->document->binary) {
        while (length < OSW_COLMAP_NAME_SIZE && (name[length] = (char)take_bits(records, 1)) != 0) {
            length++;
        }
    } else {
        records->faulty = !osw_records_have_more(records);
        length = strlen(records->next);
        while (length > 0 && strchr(OSW_COLMAP_SEPARATORS, records->next[length - 1]) != NULL) {
            length--;
        }
        (void)snprintf(name, OSW_COLMAP_NAME_SIZE, "%.*s", (int)length, records->next);
    }
    records->faulty |= length >= OSW_COLMAP_NAME_SIZE;
    name[OSW_COLMAP_NAME_SIZE - 1] = '\0';
}

bool osw_is_image_record(const char *line) {
    for (int field = 0;; field++) {
        line += strspn(line, " \t,");
        const size_t length = strcspn(line, OSW_COLMAP_SEPARATORS);
        if (length == 0 || strspn(line, "+-.0123456789eE") != length || field == 9) {
            return field == 9 && strspn(line, "+-.0123456789eE") != length;
        }
        line += length;
    }
}

void osw_skip_points(osw_records *records) {
    if (records->document->binary) {
        const int64_t bytes = (int64_t)osw_take_integer(records, 8) * POINT_BYTES;
        records->faulty |= ftello(records->file) + bytes > records->document->bytes ||
                           fseeko(records->file, bytes, SEEK_CUR) != 0;
    } else if (!records->faulty && read_line(records)) {
        /* Editors and scripts drop the empty line of an image without points. */
        records->held = osw_is_image_record(records->next);
    }
}
