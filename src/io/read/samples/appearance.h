/* Where a viewer shows other than the stored values: palettes, few bits, and a mask's alpha. */
#pragma once

#include "io/read/samples/page.h"

/** Gives the page a viewer's values if `reading` asks for colours, and otherwise notes the gap. */
bool nzio_settle_appearance(nzio_page *page, const nzio_reading *reading, GError **error);
