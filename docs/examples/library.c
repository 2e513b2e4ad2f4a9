/*
 * The library alone: lists the bright pixels of frames that the program draws itself.
 *
 *     cc library.c $(pkg-config --cflags --libs nonzero)
 */
#include <nonzero/nonzero.h>
#include <stdio.h>
#include <stdlib.h>

#define WIDTH 640
#define HEIGHT 480

static void check(nz_status status)
{
    if (status != NZ_OK) {
        fprintf(stderr, "%s\n", nz_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    static uint8_t pixels[HEIGHT][WIDTH];
    nz_image image = {.shape = {"GRAY8", WIDTH, HEIGHT, NZ_SHAPE_ORDINARY_MEMORY},
                      .planes = {pixels}};
    nz_settings *settings;
    nz_compactor *compactor;
    nz_list *list;

    /* All memory is taken here. */
    check(nz_settings_create(&settings));
    check(nz_settings_set(settings, "min", "200"));
    check(nz_compactor_create(&image.shape, settings, &compactor));
    nz_settings_destroy(settings);
    check(nz_list_acquire(compactor, &list));

    for (int frame = 0; frame < 3; frame++) {
        pixels[100][10 * frame] = 255;
        check(nz_compact(compactor, &image, list));

        const nz_points *points = nz_list_points(list);
        const nz_xy *places = points->coords;
        const uint8_t *values = points->values;
        for (uint32_t i = 0; i < points->count; i++)
            printf("frame %d: %u at (%u, %u)\n", frame, values[i], places[i].x, places[i].y);
    }

    nz_list_release(list);
    nz_compactor_destroy(compactor);
    return EXIT_SUCCESS;
}
