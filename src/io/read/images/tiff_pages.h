/* Which of a TIFF's directories are pages, and what the file holds beyond them. */
#pragma once

#include "io/read/images/tiff_file.h"
#include "io/read/samples/page.h"

/** Start it zeroed, but for `file`'s source and start. */
typedef struct nzio_tiff_pages {
    nzio_tiff_file file;
    uint64_t found;        /**< Pages of this TIFF, which may be one of several that were joined. */
    uint64_t promised;     /**< By the first directory's description. */
    bool is_imagej;        /**< Which made that promise. */
    uint64_t parent;       /**< The offset of the directory above the current one, or 0. */
    uint64_t listed_bytes; /**< Of the pixels of all directories so far, */
    uint64_t page_bytes;   /**< and of the latest page. */
    uint64_t end;          /**< The offset after all those pixels and directories. */
    GError *failure;       /**< What stands in the way of the next page. */
    uint64_t first_directory; /**< Its offset, once the second has been sought. */
    uint64_t block_planes;    /**< That lie together after the first, or 0 if unknown. */
} nzio_tiff_pages;

/** Opens the file, and makes the first page the current directory. */
bool nzio_tiff_first_page(nzio_tiff_pages *pages, const nzio_reading *reading, GError **error);

/** The same for the next one, or sets `*ended`. */
bool nzio_tiff_next_page(nzio_tiff_pages *pages, const nzio_reading *reading, bool *ended,
                         GError **error);

void nzio_tiff_close(nzio_tiff_pages *pages);
