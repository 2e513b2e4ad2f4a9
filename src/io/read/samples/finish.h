/* From a page's stored samples to an image that the library reads. */
#pragma once

#include "io/read/samples/page.h"

/**
 * Makes the page's `image`. Where a viewer would show other than the stored values (a palette, few
 * bits), it takes the viewer's for a mask or if `reading` asks for colours, and else notes the gap.
 */
bool nzio_page_finish(nzio_page *page, const nzio_reading *reading, GError **error);
