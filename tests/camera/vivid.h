/* The kernel's test cameras, as tests/rigs/with-vivid.sh sets them up. */
#ifndef TEST_VIVID_H
#define TEST_VIVID_H

#include "session.h"

enum {
    SINGLE_PLANAR,
    MULTI_PLANAR,
    WEBCAM
};

#define VIVID_WIDTH 320
#define VIVID_HEIGHT 180
#define VIVID_SIZE "width=320,height=180"

/** Runs a command line, with no shell, and checks its status. Returns both its outputs. */
char *vivid_run(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** Runs v4l2-ctl on a device. */
#define VIVID_CONTROL(device, format, ...)                                                         \
    g_free(vivid_run(0, "v4l2-ctl -d %d " format, device, ##__VA_ARGS__))

void every_format_has_the_right_values(void **state);
void padded_rows_have_the_right_values(void **state);

#endif
