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
    osw_status (*decode)(const osw_image_source *, osw_image *, osw_error *);
} decoders[] = {
    {"\x89PNG", osw_png_decode},
    {"\xff\xd8", osw_jpeg_decode},
    {"PF", osw_pfm_decode},
    {"Pf", osw_pfm_decode},
};

bool osw_is_image_name(const char *path) {
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".pfm"};
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++) {
        if (osw_same_word(osw_path_extension(path), extensions[i])) {
            return true;
        }
    }
    return false;
}

osw_status osw_image_from_header(const osw_image_source *source, int64_t width, int64_t height,
                                 int32_t channels, osw_type type, osw_image *image,
                                 osw_error *error) {
    if (width > OSW_MAX_IMAGE_SIDE || height > OSW_MAX_IMAGE_SIDE || width * height > MAX_PIXELS ||
        width * height * channels * (int64_t)osw_type_size(type) > INT32_MAX) {
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s: the image is too large at %lldx%lld (the limits are %d a side, %d "
                        "million pixels and 2 GiB); scale it down",
                        source->path, (long long)width, (long long)height, OSW_MAX_IMAGE_SIDE,
                        MAX_PIXELS / 1000000);
    }
    osw_error cause;
    const osw_status status =
        osw_image_create((int32_t)width, (int32_t)height, channels, type, image, &cause);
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
        if (memcmp(start, decoders[i].signature, strlen(decoders[i].signature)) == 0) {
            return decoders[i].decode(source, image, error);
        }
    }
    return OSW_FAIL(error, OSW_FILE_ERROR,
                    "%s: this is not a PNG, JPEG or PFM image; convert it to one of those",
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
        return OSW_FAIL(error, OSW_FILE_ERROR,
                        "%s: cannot open: %s; check the path and its permissions", path,
                        strerror(errno));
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
    const char *extension = is_float ? ".pfm" : ".png";
    if (!osw_same_word(osw_path_extension(file->path), extension)) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT,
                        "%s: %s image cannot be written in this format; end the name with %s",
                        file->path, is_float ? "a float" : "an integer", extension);
    }
    return is_float ? osw_pfm_encode(file, image, error) : osw_png_encode(file, image, error);
}

osw_status osw_image_write(const char *path, const osw_image *image, osw_error *error) {
    if (path == NULL) {
        return OSW_FAIL(error, OSW_INVALID_ARGUMENT, "osw_image_write needs a path");
    }
    return osw_write_file(path, osw_image_encode, image, error);
}
