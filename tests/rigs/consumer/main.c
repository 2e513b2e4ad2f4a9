/* Succeeds if the library finds the one bright pixel. */
#include <nonzero/nonzero.h>

int main(void)
{
    const uint8_t pixels[2][3] = {{0, 0, 0}, {0, 0, 9}};
    const nz_image image = {{"GRAY8", 3, 2, 0}, {pixels}};
    nz_compactor *compactor = NULL;
    nz_list *list = NULL;
    bool found = nz_compactor_create(&image.shape, NULL, &compactor) == NZ_OK &&
                 nz_list_acquire(compactor, &list) == NZ_OK &&
                 nz_compact(compactor, &image, list) == NZ_OK && nz_list_points(list)->count == 1 &&
                 *(const uint8_t *)nz_list_points(list)->values == 9;
    nz_list_release(list);
    nz_compactor_destroy(compactor);
    return !found;
}
