/* Reading an EGL image, such as a Jetson's NVMM buffer, on the GPU where it lies. */
#ifndef NONZERO_EGL_H
#define NONZERO_EGL_H

#include <nonzero/image.h>

NZ_BEGIN_DECLS

/** An EGLImageKHR as CUDA sees it. Registering is slow, so keep one for each buffer of a pool. */
typedef struct nz_egl_registration nz_egl_registration;

/**
 * Fills in the planes of `image` and the flags that say where they lie. The caller gives its
 * format, its size and, for a pitch-linear image of several planes, the later planes' strides.
 */
NZ_API nz_status nz_egl_register(void *egl_image, nz_image *image,
                                 nz_egl_registration **registration);

/** Call it before the EGL image is destroyed, with no frame of it in flight. Accepts NULL. */
NZ_API void nz_egl_unregister(nz_egl_registration *registration);

NZ_END_DECLS

#endif
