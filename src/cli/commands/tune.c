/* nonzero tune: a page on which to watch an input, change the settings and save a preset. */
#include "cli/support/progress.h"
#include "cli/tune/adjusting.h"
#include "cli/tune/requests.h"
#include "cli/tune/saving.h"
#include "io/file/module.h"

#include <errno.h>
#include <netdb.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define BACKLOG 64

typedef struct place {
    char host[NI_MAXHOST], port[NI_MAXSERV];
    int listener;
} place;

static bool listen_at(const char *text, place *where, GError **error)
{
    const struct addrinfo wanted = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    g_auto(GStrv) parts =
        g_regex_split_simple("^(?|\\[(.+)\\]|([^:]+)):([0-9]+)$", text, G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 3 ||
        !g_ascii_string_to_unsigned(parts[2], 10, 0, 65535, NULL, NULL) ||
        getaddrinfo(parts[1], parts[2], &wanted, &found) != 0)
        return CLI_WRONG_USAGE(
            error, "--listen is '%s' but must be ADDRESS:PORT in numbers, such as 0.0.0.0:8080",
            text);
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    int fd = where->listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool listens = fd >= 0 &&
                   setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                   bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, BACKLOG) == 0 &&
                   getsockname(fd, (struct sockaddr *)&bound, &size) == 0;
    int cause = errno;
    freeaddrinfo(found);
    if (!listens)
        return NZIO_FAIL(error, NZ_ERROR_UNAVAILABLE, "cannot listen on %s: %s", text,
                         g_strerror(cause));
    getnameinfo((struct sockaddr *)&bound, size, where->host, sizeof where->host, where->port,
                sizeof where->port, NI_NUMERICHOST | NI_NUMERICSERV);
    return true;
}

static bool make_token(tune_server *server, GError **error)
{
    uint8_t bytes[sizeof server->token / 2];
    FILE *source = fopen("/dev/urandom", "rbe");
    bool is_read = source && fread(bytes, sizeof bytes, 1, source) == 1;
    if (source)
        (void)fclose(source);
    for (size_t i = 0; is_read && i < sizeof bytes; i++)
        g_snprintf(server->token + 2 * i, 3, "%02x", bytes[i]);
    return is_read || NZIO_FAIL(error, NZ_ERROR_FILE, "cannot read /dev/urandom, for a token");
}

static void announce(const place *where, const char *token)
{
    bool is_any = g_str_equal(where->host, "0.0.0.0") || g_str_equal(where->host, "::");
    g_autofree char *host = g_strdup_printf(!is_any && strchr(where->host, ':') ? "[%s]" : "%s",
                                            is_any ? g_get_host_name() : where->host);
    printf("http://%s:%s/%s/\n", host, where->port, token);
    if (g_str_has_prefix(where->host, "127.") || g_str_equal(where->host, "::1"))
        printf("To open that on another machine, first run there:\n  ssh -N -L %s:%s:%s %s@%s\n",
               where->port, host, where->port, g_get_user_name(), g_get_host_name());
    else
        puts("Whoever has that address can watch and save, and it is sent unencrypted.");
    puts("Ctrl-C ends tuning.");
    (void)fflush(stdout);
}

static bool serve(tune_session *session, GError **error)
{
    const tune_http *http = session->view.http;
    const char *address = cli_value(session->args, "listen");
    tune_server server = {.handle = tune_handle, .context = session};
    place where;
    signal(SIGPIPE, SIG_IGN);
    cli_catch_interrupts();
    if (!make_token(&server, error) || !listen_at(address ? address : "127.0.0.1:0", &where, error))
        return false;
    if (!http->start(&server, where.listener))
        return NZIO_FAIL(error, NZ_ERROR_UNAVAILABLE, "libmicrohttpd does not start");
    announce(&where, server.token);
    bool done = tune_play(&session->player, session->args, error);
    http->stop(&server);
    return done;
}

static bool open_run(replay_run *run, const cli_args *args, GError **error)
{
    static const char *const of_inputs[] = {"format", "width", "height", "stride", "rate", "track"};
    for (size_t i = 0; i < G_N_ELEMENTS(of_inputs); i++)
        if (cli_value(args, "pipeline") && cli_value(args, of_inputs[i]))
            return CLI_WRONG_USAGE(error, "--%s is for INPUT; a pipeline has caps", of_inputs[i]);
    if (!cli_absorb_preset(args->settings, error) || !tune_check_save(args, error) ||
        !replay_open(run, args, error))
        return false;
    /* The readers must not go by a rule that is about to change. */
    run->files.reading.leaves_out = NULL;
    run->files.reading.minimum = 0;
    return tune_apply(run, args->settings, args->settings, error);
}

static bool run_tune(const cli_args *args, GError **error)
{
    g_auto(replay_run)
        run = {.frame_limit = UINT64_MAX, .kind = NZ_RECORD_BLOBS, .is_first_look = true};
    tune_session session = {args, .view.http = nzio_module_load("http", NULL)};
    if (!session.view.http)
        return NZIO_FAIL(error, NZ_ERROR_UNAVAILABLE,
                         "tune needs libmicrohttpd, which this build lacks; install "
                         "libmicrohttpd-dev, and build nonzero again");
    if (!open_run(&run, args, error) ||
        !cli_check(nz_settings_copy(args->settings, &session.settings), error))
        return false;
    tune_player_init(&session.player, &run);
    bool done = serve(&session, error);
    tune_picker_clear(&session.picker);
    tune_view_clear(&session.view);
    tune_player_clear(&session.player);
    nz_settings_destroy(session.settings);
    return done;
}

const cli_command cli_tune = {
    .name = "tune",
    .summary = "watch an input in a browser, pick colours and save a preset",
    .description = "Plays any INPUT that replay takes, and serves a page that shows what the "
                   "settings keep and lets you change them. The first line of standard output is "
                   "the page's address, which holds a random token. A file is looped.",
    .example = "/dev/video0 --save target.conf",
    .operands = {"INPUT"},
    .options =
        {{"save", "FILE", "The preset that the page's Save button writes"},
         {"listen", "ADDRESS:PORT", "Where to serve; by default a free port on 127.0.0.1"},
         {"pipeline", "TEXT",
          "In place of INPUT, a GStreamer source of raw video, as for a CSI or network camera",
          .is_operand = true},
         CLI_PRESET_OPTION,
         {"format", "F", "A camera's format, such as GRAY8, Y10 or YUYV"},
         REPLAY_INPUT_OPTIONS},
    .stages = CLI_COMPACTOR | CLI_BLOBS | CLI_CAMERA,
    .run = run_tune,
};
