/* What each of the page's requests does. */
#pragma once

#include "cli/tune/picker.h"
#include "cli/tune/view.h"

/** All of it but the player belongs to the server's thread. */
typedef struct tune_session {
    const cli_args *args;
    nz_settings *settings; /**< Those in force. */
    uint64_t revision;     /**< Counts their changes, so that every open page follows them. */
    gint64 changed_us;     /**< When the last of them was in force. */
    tune_player player;
    tune_view view;
    tune_picker picker;
} tune_session;

/** Its context is a tune_session. */
tune_handler tune_handle;
