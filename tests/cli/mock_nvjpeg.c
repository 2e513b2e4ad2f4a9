#include "tests/cli/mock_nvjpeg.h"

#include <stddef.h>

void *jpeg_std_error(void *errors)
{
    (void)errors;
    return NULL;
}
