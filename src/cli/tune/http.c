#include "cli/tune/http.h"

#include "io/file/module.h"

#include <microhttpd.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

/* With TUNE_REQUEST_BYTES and one reply each, these bound what stalled browsers can hold. */
#define MOST_CONNECTIONS 64U
#define IDLE_SECONDS 10U
#define JPEG_QUALITY 85

#if MHD_VERSION >= 0x00097002
typedef enum MHD_Result verdict;
#else
typedef int verdict;
#endif

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* Any other name may be a stranger's, pointed at this machine. A tunnel may change the port. */
static bool is_own_host(struct MHD_Connection *connection, const char *host)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char reached[NI_MAXHOST] = "localhost";
    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    if (getsockname(fd, (struct sockaddr *)&address, &size) == 0)
        getnameinfo((struct sockaddr *)&address, size, reached, sizeof reached, NULL, 0,
                    NI_NUMERICHOST);
    const char *number = g_str_has_prefix(reached, "::ffff:") ? strrchr(reached, ':') + 1 : reached;
    g_autofree char *own = g_strdup_printf(strchr(number, ':') ? "[%s]" : "%s", number);
    g_autofree char *local = g_strconcat(g_get_host_name(), ".local", NULL);
    const char *const names[] = {"localhost", "127.0.0.1", "[::1]", own, g_get_host_name(), local};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_ascii_strncasecmp(host, names[i], strlen(names[i])) == 0 &&
            g_regex_match_simple("^(:[0-9]+)?$", host + strlen(names[i]), G_REGEX_RAW, 0))
            return true;
    return false;
}

/* It takes as long however many of the letters are right. */
static bool has_token(const char *url, const char *token)
{
    size_t length = strlen(token);
    if (strlen(url) < length + 2 || url[length + 1] != '/')
        return false;
    unsigned difference = 0;
    for (size_t i = 0; i < length; i++)
        difference |= (unsigned char)(url[i + 1] ^ token[i]);
    return difference == 0;
}

static const char *why_forbidden(const tune_server *server, struct MHD_Connection *connection,
                                 const char *url)
{
    const char *host = header(connection, "Host"), *origin = header(connection, "Origin");
    if (!host || !is_own_host(connection, host))
        return "The Host is foreign. Use this machine's name or its address, or ssh -L.\n";
    g_autofree char *own_origin = g_strconcat("http://", host, NULL);
    if (origin && g_ascii_strcasecmp(origin, own_origin) != 0)
        return "The Origin is foreign. Only the tuning page may ask.\n";
    return has_token(url, server->token) ? NULL : "Open the address that nonzero tune printed.\n";
}

static verdict send_reply(struct MHD_Connection *connection, unsigned status, const char *type,
                          const char *body)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(body), (void *)body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "Referrer-Policy", "same-origin");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Content-Security-Policy",
                            "default-src 'self'; img-src data:; frame-ancestors 'none'");
    verdict queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

static verdict add_argument(void *query, G_GNUC_UNUSED enum MHD_ValueKind kind, const char *name,
                            const char *value)
{
    g_hash_table_insert(query, (char *)name, (char *)(value ? value : ""));
    return MHD_YES;
}

static verdict answer(void *data, struct MHD_Connection *connection, const char *url,
                      const char *method, G_GNUC_UNUSED const char *version,
                      G_GNUC_UNUSED const char *upload, G_GNUC_UNUSED size_t *upload_size,
                      void **is_admitted)
{
    tune_server *server = data;
    /* The first call has only the headers, and a reply to it closes the connection. */
    if (!*is_admitted) {
        const char *why = why_forbidden(server, connection, url);
        const char *length = header(connection, "Content-Length");
        if (why)
            return send_reply(connection, 403, "text/plain", why);
        if ((length && !g_str_equal(length, "0")) || header(connection, "Transfer-Encoding"))
            return send_reply(connection, 413, "text/plain", "A request may have no body.\n");
        *is_admitted = server;
        return MHD_YES;
    }
    g_autoptr(GHashTable) query = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) body = g_string_new(NULL);
    tune_request request = {url + strlen(server->token) + 2, g_str_equal(method, "POST"), query};
    tune_reply reply = {200, "application/json", body};
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_argument, query);
    server->handle(server->context, &request, &reply);
    return send_reply(connection, reply.status, reply.type, body->str);
}

static bool start(tune_server *server, int listener)
{
    server->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, server,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)TUNE_REQUEST_BYTES, MHD_OPTION_END);
    return server->daemon != NULL;
}

static void stop(tune_server *server)
{
    g_clear_pointer(&server->daemon, MHD_stop_daemon);
}

static GBytes *make_jpeg(const uint8_t *rgb, unsigned width, unsigned height)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &bytes, &size);
    jpeg.image_width = width;
    jpeg.image_height = height;
    jpeg.input_components = 3;
    jpeg.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, JPEG_QUALITY, TRUE);
    jpeg_start_compress(&jpeg, TRUE);
    for (size_t y = 0; y < height; y++)
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){(JSAMPROW)rgb + y * width * 3}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return g_bytes_new_with_free_func(bytes, size, free, bytes);
}

NZIO_MODULE(tune_http) = {start, stop, make_jpeg};
