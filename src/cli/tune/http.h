/* The module that speaks HTTP and makes JPEGs. It passes on only requests that may be trusted. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/** For a request's address and headers. None has a body. */
#define TUNE_REQUEST_BYTES 32768

typedef struct tune_request {
    const char *path; /**< What follows the token and its slash. */
    bool is_post;
    GHashTable *query;
} tune_request;

typedef struct tune_reply {
    unsigned status;
    const char *type;
    GString *body;
} tune_reply;

/** Is called from the server's one thread. */
typedef void tune_handler(void *context, const tune_request *request, tune_reply *reply);

typedef struct tune_server {
    char token[33];
    tune_handler *handle;
    void *context;
    struct MHD_Daemon *daemon;
} tune_server;

typedef struct tune_http {
    /** Takes over a listening socket. */
    bool (*start)(tune_server *server, int listener);
    void (*stop)(tune_server *server);
    GBytes *(*make_jpeg)(const uint8_t *rgb, unsigned width, unsigned height);
} tune_http;
