/* Cuts a rectangle into cells, in row-major order: groups of whole rows, or pieces of one row. */
#pragma once

#include "lib/rule/job.h"

typedef struct nz_grid {
    nz_rect area;
    uint32_t cell_width, cell_height;
    uint32_t columns, cell_count;
} nz_grid;

NZ_INLINE uint32_t nz_least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* `area` is not empty. No cell has more than `cell_pixels`. */
NZ_INLINE nz_grid nz_grid_of(nz_rect area, uint32_t cell_pixels)
{
    if (area.width > cell_pixels) {
        uint32_t columns = (area.width - 1) / cell_pixels + 1;
        return (nz_grid){area, cell_pixels, 1, columns, columns * area.height};
    }
    uint32_t rows = cell_pixels / area.width;
    return (nz_grid){area, area.width, rows, 1, (area.height - 1) / rows + 1};
}

NZ_INLINE nz_rect nz_grid_cell(const nz_grid *grid, uint32_t index)
{
    uint32_t row = grid->columns == 1 ? index : index / grid->columns;
    uint32_t x = (index - row * grid->columns) * grid->cell_width, y = row * grid->cell_height;
    return (nz_rect){grid->area.x + x, grid->area.y + y,
                     nz_least(grid->cell_width, grid->area.width - x),
                     nz_least(grid->cell_height, grid->area.height - y)};
}
