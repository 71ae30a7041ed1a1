/* Middlebury's calib.txt: lines of key=value that describe a rectified pair of pinholes. The second
 * lies `baseline` millimetres to the right of the first. */
#include "io/formats/formats.h"

#include "io/files/notes.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define LINE_ENDS "\r\n"

/* What follows "key =" at the start of a line, or NULL. */
static const char *find_value(const char *text, const char *key) {
    for (const char *line = text; *line != '\0'; line += strcspn(line, LINE_ENDS)) {
        line += strspn(line, BLANKS LINE_ENDS);
        if (strncmp(line, key, strlen(key)) == 0) {
            const char *sign = line + strlen(key) + strspn(line + strlen(key), BLANKS);
            if (*sign == '=') {
                return sign + 1;
            }
        }
    }
    return NULL;
}

static bool recognise(const osw_document *document) {
    return document->text != NULL && (find_value(document->text, "cam0") != NULL ||
                                      find_value(document->text, "cam1") != NULL);
}

/* Whether the rest of the line is exactly `count` numbers. */
static bool parse_numbers(const char *text, size_t count, double *numbers) {
    static const char separators[] = BLANKS "[];";
    for (size_t i = 0; i < count; i++) {
        text += strspn(text, separators);
        const size_t length = strspn(text, "+-.0123456789eE");
        char *end = NULL;
        numbers[i] = strtod(text, &end);
        if (length == 0 || end != text + length || !isfinite(numbers[i])) {
            return false;
        }
        text = end;
    }
    text += strspn(text, separators);
    return strcspn(text, LINE_ENDS) == 0;
}

static osw_status refuse(const osw_import *import, const char *key, const char *wanted) {
    const osw_document *document = import->document;
    if (find_value(document->text, key) == NULL) {
        return OSW_FAIL(import->error, OSW_FILE_ERROR, "%s: \"%s\" is missing; add it as %s",
                        document->path, key, wanted);
    }
    return OSW_FAIL(import->error, OSW_FILE_ERROR, "%s: \"%s\" must be %s", document->path, key,
                    wanted);
}

static bool read_numbers(const osw_import *import, const char *key, size_t count, double *numbers) {
    const char *value = find_value(import->document->text, key);
    return value != NULL && parse_numbers(value, count, numbers);
}

static osw_status read_side(const osw_import *import, const char *key, int32_t *side) {
    double number = 0;
    if (!read_numbers(import, key, 1, &number) || number != floor(number) || number < 1 ||
        number > INT32_MAX) {
        return refuse(import, key, "a whole number of pixels");
    }
    *side = (int32_t)number;
    return OSW_OK;
}

static osw_status read_camera(const osw_import *import, const char *key, osw_camera *camera) {
    double k[9] = {0};
    if (!read_numbers(import, key, 9, k) || k[1] != 0 || k[3] != 0 || k[6] != 0 || k[7] != 0 ||
        k[8] != 1) {
        return refuse(import, key, "a matrix of the form [fx 0 cx; 0 fy cy; 0 0 1]");
    }
    *camera = (osw_camera){.model = OSW_LENS_PINHOLE,
                           .parameter_count = 4,
                           .parameters = {k[0], k[4], k[2], k[5]},
                           .pose.rotation = {1, 0, 0, 0, 1, 0, 0, 0, 1}};
    OSW_TRY(read_side(import, "width", &camera->width));
    return read_side(import, "height", &camera->height);
}

static osw_status read_pair(const osw_import *import) {
    osw_camera left = {0};
    osw_camera right = {0};
    OSW_TRY(read_camera(import, "cam0", &left));
    OSW_TRY(read_camera(import, "cam1", &right));
    double baseline = 0;
    if (!read_numbers(import, "baseline", 1, &baseline) || baseline <= 0) {
        return refuse(import, "baseline", "a positive number of millimetres");
    }
    right.pose.position[0] = import->options->metres_per_unit > 0 ? baseline : baseline / 1000;

    const double offset = right.parameters[2] - left.parameters[2];
    double stated = 0;
    if (read_numbers(import, "doffs", 1, &stated) && fabs(stated - offset) > 0.05) {
        osw_note(import->options,
                 "%s: doffs (%g) is ignored, since the matrices' principal points are %g apart",
                 import->document->path, stated, offset);
    }
    OSW_TRY(osw_import_camera(import, &left));
    return osw_import_camera(import, &right);
}

static osw_status read_rig(const osw_import *import) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (plain == (locale_t)0) {
        return OSW_NO_MEMORY(import->error);
    }
    locale_t theirs = uselocale(plain);
    const osw_status status = read_pair(import);
    uselocale(theirs);
    freelocale(plain);
    return status;
}

const osw_rig_format osw_middlebury_format = {"middlebury", recognise, read_rig, NULL};
