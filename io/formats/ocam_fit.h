/* OmniMVS projects with the inverse polynomial, and its files' direct ones can be pixels off. */
#ifndef OSW_IO_FORMATS_OCAM_FIT_H
#define OSW_IO_FORMATS_OCAM_FIT_H

enum { OSW_OCAM_FITTED_TERMS = 11 };

/* Polynomials are their number of terms, then the terms from the lowest power. Where the two are
 * near but not alike within `max_angle` radians of the axis, `direct` is fitted to `inverse`, and
 * must have room for that. */
void osw_ocam_follow_inverse(double *direct, const double *inverse, double max_angle);

#endif
