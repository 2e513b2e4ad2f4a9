#include "cli/support/processing.h"

bool cli_choose_kind(const cli_args *args, nz_record_kind *kind, GError **error)
{
    /* A preset alone never turns points into blobs, but --rows and --ids do. */
    const char *flag = cli_flag_of_stage(args, NZ_STAGE_BLOBS);
    bool is_implied = flag && (nz_settings_get_number(args->settings, "rows") > 0 ||
                               nz_settings_get_number(args->settings, "ids") > 0);
    *kind = is_implied || cli_value(args, "blobs") ? NZ_RECORD_BLOBS : NZ_RECORD_POINTS;
    return *kind == NZ_RECORD_BLOBS || !flag || CLI_WRONG_USAGE(error, "--%s needs --blobs", flag);
}

void cli_say_hints(nz_processor *processor, bool is_first_look)
{
    for (nz_hint hint; (hint = nz_processor_take_hint(processor));) {
        bool keeps_all = hint == NZ_HINT_ALL_KEPT || hint == NZ_HINT_BLACK_KEPT;
        nz_backend_report backend;
        nz_processor_backend(processor, &backend);
        if (hint == NZ_HINT_LEFT_GPU)
            cli_say("%s%s: %s", nz_hint_text(hint),
                    backend.lost_a_frame ? ", and losing one frame" : "", backend.cause);
        else if (!(keeps_all && is_first_look) && hint != NZ_HINT_BLOBS_LOST)
            cli_say("%s", nz_hint_text(hint));
    }
}

void cli_print_blobs(nz_processor *processor, uint64_t frames, FILE *stream)
{
    uint64_t found = nz_processor_counter(processor, "blobs");
    uint64_t lost = nz_processor_counter(processor, "blobs-lost");
    fprintf(stream, "blobs      %s (%.1f a frame), in a plan of %s", cli_count(found).text,
            (double)found / (double)frames,
            cli_size(nz_processor_counter(processor, "blobs-bytes")).text);
    if (lost)
        fprintf(stream, "; %s more did not fit, so raise --max-blobs", cli_count(lost).text);
    fputc('\n', stream);
}
