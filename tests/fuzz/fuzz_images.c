/* A libFuzzer target for the image readers. docs/building.md says how to run it. */
#include <omnisweep/io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int descriptor = memfd_create("image", 0);
    if (descriptor < 0 || write(descriptor, data, size) != (ssize_t)size) {
        abort();
    }
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    osw_image image;
    osw_error error;
    if (osw_image_read(path, &image, &error) == OSW_OK) {
        /* A mask takes the same way, but with alpha. */
        osw_image mask = {0};
        osw_mask_read(path, image.width, image.height, &mask, &error);
        osw_image_free(&mask);
        osw_image_free(&image);
    } else if (image.data != NULL || strstr(error.message, path) == NULL) {
        abort();
    }
    close(descriptor);
    return 0;
}
