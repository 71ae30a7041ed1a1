/* Choosing an image's format: by content to read, by extension to write. */
#include "io/images/codecs.h"

#include "base/image.h"

#include <errno.h>
#include <omnisweep/io.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_PIXELS = 1 << 28 };

static const struct {
    const char *signature;
    size_t length;
    osw_status (*decode)(const osw_image_source *, osw_image *, osw_error *);
} decoders[] = {
    {"\x89PNG", 4, osw_png_decode}, {"\xff\xd8", 2, osw_jpeg_decode}, {"PF", 2, osw_pfm_decode},
    {"Pf", 2, osw_pfm_decode},      {"II*\0", 4, osw_tiff_decode},    {"MM\0*", 4, osw_tiff_decode},
    {"II+\0", 4, osw_tiff_decode},  {"MM\0+", 4, osw_tiff_decode}, /* BigTIFF */
};

typedef struct extension {
    const char *text;
    osw_status (*encode)(osw_staged *, const osw_image *, osw_error *);
    bool holds_integers;
    bool holds_floats;
    bool is_read;
} extension;

static const extension extensions[] = {
    {".png", osw_png_encode, .holds_integers = true, .is_read = true},
    {".jpg", osw_jpeg_encode, .holds_integers = true, .is_read = true},
    {".jpeg", osw_jpeg_encode, .holds_integers = true, .is_read = true},
    {".tif", osw_tiff_encode, .holds_integers = true, .holds_floats = true, .is_read = true},
    {".tiff", osw_tiff_encode, .holds_integers = true, .holds_floats = true, .is_read = true},
    {".pfm", osw_pfm_encode, .holds_floats = true, .is_read = true},
    {".exr", osw_exr_encode, .holds_floats = true},
};

static const extension *extension_of(const char *path) {
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++) {
        if (osw_same_word(osw_path_extension(path), extensions[i].text)) {
            return &extensions[i];
        }
    }
    return NULL;
}

bool osw_is_image_name(const char *path) {
    const extension *format = extension_of(path);
    return format != NULL && format->is_read;
}

bool osw_starts_like_image(const char *start) {
    bool found = false;
    for (size_t i = 0; i < sizeof decoders / sizeof *decoders; i++) {
        found |= memcmp(start, decoders[i].signature, decoders[i].length) == 0;
    }
    return found;
}

osw_status osw_check_image_limits(const char *path, int64_t width, int64_t height,
                                  int64_t pixel_bytes, osw_error *error) {
    if (width > OSW_MAX_IMAGE_SIDE || height > OSW_MAX_IMAGE_SIDE || width * height > MAX_PIXELS ||
        width * height * pixel_bytes > INT32_MAX) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s: the image is too large at %lldx%lld (the limits are %d a side, %d "
                        "million pixels and 2 GiB); scale it down",
                        path, (long long)width, (long long)height, OSW_MAX_IMAGE_SIDE,
                        MAX_PIXELS / 1000000);
    }
    return OSW_OK;
}

osw_status osw_image_from_header(const osw_image_source *source, const osw_image_header *header,
                                 osw_image *image, osw_error *error) {
    const int64_t width = header->width;
    const int64_t height = header->height;
    const int64_t pixel_bytes = header->channels * (int64_t)osw_type_size(header->type);
    OSW_TRY(osw_check_image_limits(source->path, width, height, pixel_bytes, error));
    if (width * height * pixel_bytes > OSW_SMALL_IMAGE_BYTES &&
        (double)source->length < header->least_bytes) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s: the file is truncated or its header is wrong: %lld bytes cannot hold "
                        "%lldx%lld pixels; copy or save it again",
                        source->path, (long long)source->length, (long long)width,
                        (long long)height);
    }
    osw_error cause;
    const osw_status status = osw_image_create((int32_t)width, (int32_t)height, header->channels,
                                               header->type, image, &cause);
    return status == OSW_OK ? OSW_OK : OSW_BLAME(error, source->path, status, cause);
}

static osw_status decode(const osw_image_source *source, osw_image *image, osw_error *error) {
    if (source->length == 0) {
        return OSW_FAIL(error, OSW_FILE_ERROR, "%s: the file is empty; copy or save it again",
                        source->path);
    }
    char start[8] = {0};
    if (fread(start, 1, sizeof start, source->file) == 0 || fseek(source->file, 0, SEEK_SET) != 0) {
        return OSW_FAIL(error, OSW_FILE_ERROR, "%s: cannot read: %s; check the disk", source->path,
                        strerror(errno));
    }
    for (size_t i = 0; i < sizeof decoders / sizeof *decoders; i++) {
        if (memcmp(start, decoders[i].signature, decoders[i].length) == 0) {
            return decoders[i].decode(source, image, error);
        }
    }
    return OSW_FAIL(error, OSW_FILE_ERROR,
                    "%s: this is not a PNG, JPEG, TIFF or PFM image; convert it to one of those",
                    source->path);
}

osw_status osw_image_load(const char *path, osw_alpha alpha, osw_image *image, osw_error *error) {
    *image = (osw_image){0};
    struct stat facts;
    const bool exists = stat(path, &facts) == 0;
    if (exists && !S_ISREG(facts.st_mode)) {
        return OSW_FAIL(error, OSW_FILE_ERROR, "%s: this is not a regular file; give an image",
                        path);
    }
    FILE *file = exists ? fopen(path, "rbe") : NULL;
    if (file == NULL) {
        return OSW_CANNOT(error, "open", path);
    }
    const osw_image_source source = {file, path, facts.st_size, alpha};
    const osw_status status = decode(&source, image, error);
    (void)fclose(file);
    if (status != OSW_OK) {
        osw_image_free(image);
    }
    return status;
}

osw_status osw_image_read(const char *path, osw_image *image, osw_error *error) {
    if (path == NULL || image == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "osw_image_read needs a path and an image");
    }
    return osw_image_load(path, OSW_ALPHA_IGNORED, image, error);
}

osw_status osw_image_check_writable(const osw_image *image, const char *name, osw_error *error) {
    if (!osw_image_given(image) || image->memory != OSW_HOST || image->width < 1 ||
        image->height < 1 || (image->channels != 1 && image->channels != 3) ||
        (unsigned)image->type > OSW_F32) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "%s: only an image in host memory, of 1 or 3 channels, can be written",
                        name);
    }
    return osw_image_check(image, name, image->width, image->height, image->channels, image->type,
                           error);
}

osw_status osw_image_encode(osw_staged *file, const void *content, osw_error *error) {
    const osw_image *image = content;
    OSW_TRY(osw_image_check_writable(image, file->path, error));
    const bool is_float = image->type == OSW_F32;
    const extension *format = extension_of(file->path);
    if (format == NULL || !(is_float ? format->holds_floats : format->holds_integers)) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "%s: %s image cannot be written in this format; end the name with %s",
                        file->path, is_float ? "a float" : "an integer",
                        is_float ? ".pfm, .tiff or .exr" : ".png, .tiff or .jpg");
    }
    return format->encode(file, image, error);
}

osw_status osw_image_write(const char *path, const osw_image *image, osw_error *error) {
    if (path == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "osw_image_write needs a path");
    }
    return osw_write_file(path, osw_image_encode, image, error);
}
