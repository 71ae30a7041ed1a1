#include "io/video/write/spherical.h"

#include "io/video/write/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { MP4_ROOM = 1024, MATROSKA_ROOM = 32, BOX_HEADER = 8 };

#define SOFTWARE "omnisweep"

#define V1_XML                                                                                     \
    "<?xml version=\"1.0\"?>"                                                                      \
    "<rdf:SphericalVideo xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\" "               \
    "xmlns:GSpherical=\"http://ns.google.com/videos/1.0/spherical/\">"                             \
    "<GSpherical:Spherical>true</GSpherical:Spherical>"                                            \
    "<GSpherical:Stitched>true</GSpherical:Stitched>"                                              \
    "<GSpherical:StitchingSoftware>" SOFTWARE "</GSpherical:StitchingSoftware>"                    \
    "<GSpherical:ProjectionType>equirectangular</GSpherical:ProjectionType>"                       \
    "</rdf:SphericalVideo>"

#define V1_UUID "\xff\xcc\x82\x63\xf8\x55\x4a\x93\x88\x14\x58\x7a\x02\x52\x1f\xdd"

void osw_reserve_spherical(osw_command *command, osw_container container) {
    if (container == OSW_CONTAINER_MATROSKA) {
        osw_command_add(command, "-write_crc32 0 -metadata:s:v:0");
        osw_command_format(command, "spherical-video=%s", V1_XML);
        osw_command_add(command, "-metadata:s:v:0");
        osw_command_format(command, "title=%0*d", MATROSKA_ROOM, 0);
    } else {
        osw_command_add(command, "-metadata");
        osw_command_format(command, "comment=%0*d", MP4_ROOM, 0);
    }
}

/* After a failure, reads give zero and writes do nothing. */
typedef struct editor {
    int file;
    int cause; /* an errno, or EINVAL for a layout that is not ffmpeg's */
} editor;

/* A box or an element, by its offsets in the file. */
typedef struct node {
    int64_t start;
    int64_t content;
    int64_t end;
} node;

static void require(editor *edit, bool condition) {
    edit->cause = edit->cause == 0 && !condition ? EINVAL : edit->cause;
}

static void get_bytes(editor *edit, int64_t at, void *bytes, size_t count) {
    require(edit, edit->cause == 0 && pread(edit->file, bytes, count, at) == (ssize_t)count);
}

static void put_bytes(editor *edit, int64_t at, const void *bytes, size_t count) {
    errno = ENOSPC; /* for a short write */
    if (edit->cause == 0 && pwrite(edit->file, bytes, count, at) != (ssize_t)count) {
        edit->cause = errno;
    }
}

static uint64_t get_number(editor *edit, int64_t at, int width) {
    uint8_t bytes[8] = {0};
    get_bytes(edit, at, bytes, (size_t)width);
    uint64_t number = 0;
    for (int i = 0; i < width; i++) {
        number = number << 8 | bytes[i];
    }
    return number;
}

static void put_number(editor *edit, int64_t at, int width, uint64_t number) {
    uint8_t bytes[8];
    for (int i = 0; i < width; i++) {
        bytes[i] = (uint8_t)(number >> 8 * (width - 1 - i));
    }
    put_bytes(edit, at, bytes, (size_t)width);
}

/* Moves the bytes from `from` up to `end`, so that they start at `to`. */
static void move_bytes(editor *edit, int64_t from, int64_t end, int64_t to) {
    uint8_t bytes[16384];
    for (int64_t left = end - from; left > 0 && edit->cause == 0;) {
        const int64_t count = left < (int64_t)sizeof bytes ? left : (int64_t)sizeof bytes;
        const int64_t at = to > from ? from + left - count : end - left;
        get_bytes(edit, at, bytes, (size_t)count);
        put_bytes(edit, at + to - from, bytes, (size_t)count);
        left -= count;
    }
}

/* The first box of the type, or of any type, from `skipped` bytes into the parent's content. */
static node find_box(editor *edit, node parent, int64_t skipped, const char *type) {
    for (int64_t at = parent.content + skipped; edit->cause == 0;) {
        const int64_t size = (int64_t)get_number(edit, at, 4);
        char found[4] = {0};
        get_bytes(edit, at + 4, found, sizeof found);
        require(edit, size >= BOX_HEADER && size <= parent.end - at);
        if (type == NULL || memcmp(found, type, sizeof found) == 0) {
            return (node){at, at + BOX_HEADER, at + size};
        }
        at += size;
    }
    return (node){0};
}

/* Returns where the box's content starts. */
static int64_t put_box(editor *edit, int64_t at, const char *type, int64_t size) {
    put_number(edit, at, 4, (uint64_t)size);
    put_bytes(edit, at + 4, type, 4);
    return at + BOX_HEADER;
}

/* Zeros are version 0, no flags, one eye, no turn and no crop. */
static int64_t put_zeroed_box(editor *edit, int64_t at, const char *type, int64_t size) {
    static const uint8_t zeros[MP4_ROOM * 2];
    require(edit, size >= BOX_HEADER && size <= (int64_t)sizeof zeros);
    put_bytes(edit, put_box(edit, at, type, size), zeros, (size_t)(size - BOX_HEADER));
    return at + size;
}

enum {
    FULL_HEADER = BOX_HEADER + 4,
    ST3D_SIZE = FULL_HEADER + 1,
    SVHD_SIZE = FULL_HEADER + sizeof SOFTWARE,
    PRHD_SIZE = FULL_HEADER + 3 * 4,
    EQUI_SIZE = FULL_HEADER + 4 * 4,
    PROJ_SIZE = BOX_HEADER + PRHD_SIZE + EQUI_SIZE,
    SV3D_SIZE = BOX_HEADER + SVHD_SIZE + PROJ_SIZE,
    V2_SIZE = ST3D_SIZE + SV3D_SIZE,
    V1_SIZE = BOX_HEADER + sizeof(V1_UUID V1_XML) - 1
};

static void put_v2(editor *edit, int64_t at) {
    at = put_box(edit, put_zeroed_box(edit, at, "st3d", ST3D_SIZE), "sv3d", SV3D_SIZE);
    at = put_zeroed_box(edit, at, "svhd", SVHD_SIZE);
    put_bytes(edit, at - (int64_t)sizeof SOFTWARE, SOFTWARE, sizeof SOFTWARE);
    at = put_zeroed_box(edit, put_box(edit, at, "proj", PROJ_SIZE), "prhd", PRHD_SIZE);
    put_zeroed_box(edit, at, "equi", EQUI_SIZE);
}

static void grow_box(editor *edit, node box, int64_t more) {
    put_number(edit, box.start, 4, (uint64_t)(box.end - box.start + more));
}

/* V2 follows the decoder's configuration in the sample entry, and V1 ends the track. The room is
 * the movie's user data, which comes after its tracks. */
static void tag_mp4(editor *edit, node file) {
    enum { TRACK = 0, ENTRY = 5, LIST_FIELDS = 8, ENTRY_FIELDS = 78 };
    static const char *const types[ENTRY] = {"trak", "mdia", "minf", "stbl", "stsd"};
    const node movie = find_box(edit, file, 0, "moov");
    const node room = find_box(edit, movie, 0, "udta");
    node path[ENTRY + 1];
    for (int i = 0; i < ENTRY; i++) {
        path[i] = find_box(edit, i == 0 ? movie : path[i - 1], 0, types[i]);
    }
    path[ENTRY] = find_box(edit, path[ENTRY - 1], LIST_FIELDS, NULL);
    const int64_t v2_place = find_box(edit, path[ENTRY], ENTRY_FIELDS, NULL).end;
    const int64_t track_end = path[TRACK].end;
    const int64_t spare = room.end - room.start - V1_SIZE - V2_SIZE;
    require(edit, room.start >= track_end && spare >= BOX_HEADER);

    put_zeroed_box(edit, room.end - spare, "free", spare);
    move_bytes(edit, track_end, room.start, track_end + V1_SIZE + V2_SIZE);
    move_bytes(edit, v2_place, track_end, v2_place + V2_SIZE);
    put_v2(edit, v2_place);
    put_bytes(edit, put_box(edit, track_end + V2_SIZE, "uuid", V1_SIZE), V1_UUID V1_XML,
              V1_SIZE - BOX_HEADER);
    for (int i = 0; i <= ENTRY; i++) {
        grow_box(edit, path[i], V2_SIZE + (i == TRACK ? V1_SIZE : 0));
    }
}

/* The zeros that lead an EBML number's first byte count its further bytes. */
static int ebml_width(editor *edit, int64_t at) {
    const uint32_t lead = (uint32_t)get_number(edit, at, 1);
    require(edit, lead != 0);
    return lead != 0 ? __builtin_clz(lead) - 23 : 1;
}

static node find_element(editor *edit, node parent, uint32_t id) {
    for (int64_t at = parent.content; edit->cause == 0;) {
        const int id_width = ebml_width(edit, at);
        const int width = ebml_width(edit, at + id_width);
        const uint64_t size = get_number(edit, at + id_width, width) ^ UINT64_C(1) << 7 * width;
        const node element = {at, at + id_width + width, at + id_width + width + (int64_t)size};
        require(edit, element.end <= parent.end);
        if (get_number(edit, at, id_width) == id) {
            return element;
        }
        at = element.end;
    }
    return (node){0};
}

/* The room is the track's name, which comes before its Video element. That moves up, and ends with
 * a Projection of type 1 and a Void. */
static void tag_matroska(editor *edit, node file) {
    enum { SEGMENT = 0x18538067, TRACKS = 0x1654AE6B, TRACK = 0xAE, NAME = 0x536E, VIDEO = 0xE0 };
    static const uint8_t ending[MATROSKA_ROOM + 3] = {
        0x76, 0x70, 0x84, 0x76, 0x71, 0x81, 1, 0xEC, 0x80 | (MATROSKA_ROOM + 3 - 9)};
    const node tracks = find_element(edit, find_element(edit, file, SEGMENT), TRACKS);
    const node track = find_element(edit, tracks, TRACK);
    const node room = find_element(edit, track, NAME);
    const node video = find_element(edit, track, VIDEO);
    const int width = (int)(video.content - video.start - 1);
    const uint64_t size = (uint64_t)(video.end - video.content) + sizeof ending;
    require(edit, room.end - room.start == sizeof ending && room.end <= video.start);
    if (edit->cause == 0) {
        require(edit, size < (UINT64_C(1) << 7 * width) - 1);
        put_number(edit, video.start + 1, width, UINT64_C(1) << 7 * width | size);
        move_bytes(edit, room.end, video.end, room.start);
        put_bytes(edit, video.end - (int64_t)sizeof ending, ending, sizeof ending);
    }
}

osw_status osw_tag_spherical(const char *path, const char *target, osw_error *error) {
    editor edit = {.file = open(path, O_RDWR | O_CLOEXEC)};
    if (edit.file < 0) {
        return osw_cannot_write(target, errno, error);
    }
    const node file = {.end = lseek(edit.file, 0, SEEK_END)};
    if (osw_container_of(target) == OSW_CONTAINER_MATROSKA) {
        tag_matroska(&edit, file);
    } else {
        tag_mp4(&edit, file);
    }
    if (close(edit.file) != 0 && edit.cause == 0) {
        edit.cause = errno;
    }
    if (edit.cause == EINVAL) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s: this ffmpeg wrote a header that cannot take the 360° tags; use a "
                        "version from 4.4 to 7",
                        target);
    }
    return edit.cause == 0 ? OSW_OK : osw_cannot_write(target, edit.cause, error);
}
