/* Registering EGL images. A resource is the image itself. */
#include "egl_image.h"
#include "state.h"

CUresult cuGraphicsEGLRegisterImage(CUgraphicsResource *resource, void *image, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    if (flags || !model->integrated)
        return INVALID_VALUE;
    ((stand_in_image *)image)->registrations++;
    live_objects++;
    *resource = image;
    return CUDA_SUCCESS;
}

CUresult cuGraphicsResourceGetMappedEglFrame(CUeglFrame *frame, CUgraphicsResource resource,
                                             unsigned index, unsigned level)
{
    ENTER(NEEDS_CONTEXT);
    stand_in_image *image = (stand_in_image *)resource;
    bool is_tiled = image->planes->is_tiled;
    *frame = (CUeglFrame){.height = image->planes->rows,
                          .pitch = is_tiled ? 0 : image->planes->pitch,
                          .plane_count = image->plane_count,
                          .frame_type = !is_tiled};
    for (unsigned i = 0; i < image->plane_count; i++)
        frame->planes[i] = is_tiled ? (void *)&image->planes[i] : image->planes[i].bytes;
    return index || level ? INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuGraphicsUnregisterResource(CUgraphicsResource resource)
{
    BEGIN(GIVES_BACK);
    if (--((stand_in_image *)resource)->registrations < 0)
        finding("handle", "an image was unregistered twice");
    live_objects--;
    return result;
}
