/* Reading a caller's image of any type. */
#ifndef OSW_RIG_IMAGE_VALUE_H
#define OSW_RIG_IMAGE_VALUE_H

#include <omnisweep/image.h>

/* A row's sample, on the type's own scale. */
static inline float osw_image_value(const void *row, osw_type type, int32_t index) {
    switch (type) {
    case OSW_U8:
        return ((const uint8_t *)row)[index];
    case OSW_U16:
        return ((const uint16_t *)row)[index];
    default:
        return ((const float *)row)[index];
    }
}

#endif
