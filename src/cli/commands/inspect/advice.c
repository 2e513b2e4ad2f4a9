/* Prints a survey: its figures, a few thresholds, and a command to start from. */
#include "cli/commands/inspect/survey.h"
#include "lib/base/format.h"

#include <math.h>
#include <stdio.h>

#define HISTOGRAM_BARS 16
#define BAR_COLUMNS 40
#define CLEAR_OF_NOISE 5 /* deviations */
#define MOST_KEPT 0.05   /* by a suggested bound */

/** The values that the rule tests: samples or, with a reference, signals. */
typedef struct tested {
    const cli_tally *tally;
    double pixels, frames;
    double step; /**< 1 for whole numbers, else 0. */
} tested;

typedef struct bound {
    bool is_max;
    double value;
} bound;

static double kept_by(const tested *values, bound limit)
{
    return (double)cli_tally_within(values->tally, limit.is_max ? -INFINITY : limit.value,
                                    limit.is_max ? limit.value : INFINITY);
}

/* The loosest bound, at the end that `is_max` names, which keeps no more than this share. */
static bound bound_for(const tested *values, bool is_max, double share)
{
    const GArray *bins = values->tally->bins;
    bound found = {is_max, NAN};
    double kept = 0;
    for (guint i = 0; i < bins->len; i++) {
        cli_tally_bin bin = g_array_index(bins, cli_tally_bin, is_max ? i : bins->len - 1 - i);
        kept += (double)bin.count;
        if (kept > share * values->pixels && i > 0)
            break;
        found.value = bin.value;
    }
    return found;
}

static void print_histogram(const tested *values, const char *name)
{
    double least = cli_tally_quantile(values->tally, 0),
           most = cli_tally_quantile(values->tally, 1);
    double width = (most - least + values->step) / HISTOGRAM_BARS;
    width = values->step ? ceil(width) : width;
    printf("\n%13s %14s  (the bars are logarithmic)\n", name, "pixels");
    for (int bin = 0; bin < HISTOGRAM_BARS && least + bin * width <= most; bin++) {
        double from = least + bin * width;
        bool is_last = bin == HISTOGRAM_BARS - 1 || width == 0;
        guint64 count = cli_tally_within(values->tally, from,
                                         is_last ? most : nextafter(from + width, -INFINITY));
        g_autofree char *bar = g_strnfill(
            (gsize)ceil(BAR_COLUMNS * log1p((double)count) / log1p(values->pixels)), '#');
        printf("%11.7g + %14s%s%s\n", from, cli_count(count).text, count ? "  " : "", bar);
        if (is_last)
            break;
    }
}

static void print_thresholds(const tested *values, bool with_dark_end)
{
    static const double shares[] = {0.1, 0.01, 0.001, 0.0001};
    printf("\n%-19s %10s %16s\n", "threshold", "keeps", "points a frame");
    for (int is_max = 0; is_max <= with_dark_end; is_max++) {
        double last = NAN;
        for (size_t i = 0; i < G_N_ELEMENTS(shares); i++) {
            bound limit = bound_for(values, is_max, shares[i]);
            double kept = kept_by(values, limit);
            if (limit.value != last && kept <= values->pixels / 2)
                printf("--%s %-13.9g %9.3g%% %16.1f\n", is_max ? "max" : "min", limit.value,
                       100 * kept / values->pixels, kept / values->frames);
            last = limit.value;
        }
    }
}

/* Beyond the bulk, at whichever end has more that stands out. */
static bound suggest_bound(const tested *values, double level, double spread, bool with_dark_end)
{
    double margin = fmax(CLEAR_OF_NOISE * spread, values->step);
    margin = values->step ? ceil(margin) : margin;
    bound bright = {false, level + margin}, dark = {true, level - margin};
    bound limit = with_dark_end && kept_by(values, dark) > kept_by(values, bright) ? dark : bright;
    double kept = kept_by(values, limit);
    if (kept == 0)
        return bound_for(values, false, MOST_KEPT / 5);
    return kept > MOST_KEPT * values->pixels ? bound_for(values, limit.is_max, MOST_KEPT) : limit;
}

/* The user's own words, less those that a suggestion replaces. */
static void print_command(const cli_args *args, const char *flags)
{
    static const char *const replaced[] = {"frames", "preview", "blobs", NULL};
    static const char *const bounds[] = {"min", "max", "invert", NULL};
    g_autoptr(GString) command = g_string_new("  nonzero replay");
    const char *input = args->operands[0];

    cli_add_word(command, input[0] == '-' && input[1] ? " ./" : " ", input);
    for (guint i = 0; i < args->flags->len; i++) {
        const cli_flag *flag = &g_array_index(args->flags, cli_flag, i);
        g_autofree char *word = g_strdup_printf(" --%s ", flag->name);
        if (g_strv_contains(replaced, flag->name) || strstr(flags, word) ||
            (*flags && g_strv_contains(bounds, flag->name)))
            continue;
        g_string_append_printf(command, " --%s", flag->name);
        if (*flag->value)
            cli_add_word(command, "=", flag->value);
    }
    printf("%s%s --blobs --preview %spreview.png -o blobs.csv\n", command->str, flags,
           nzio_output_joins_input("preview.png", args->inputs) ? "../" : "");
}

static bool has_own_bound(const cli_args *args)
{
    return isfinite(nz_settings_get_number(args->settings, "min")) ||
           isfinite(nz_settings_get_number(args->settings, "max")) ||
           nz_settings_get_number(args->settings, "sigma") > 0;
}

static void print_advice(const cli_survey *survey, const tested *values, const cli_args *args,
                         double noise)
{
    bool is_plain = !survey->has_reference;
    double level = is_plain ? cli_tally_quantile(values->tally, 0.5) : 0;
    double spread = cli_tally_deviation(values->tally, level, values->step);
    bound limit = suggest_bound(values, level, spread, is_plain);
    /* In a depth frame, the many zeros are where there is no reading. */
    if (limit.is_max && limit.value == 0 && survey->samples.type == NZ_SAMPLE_UINT16)
        limit = (bound){false, 1};
    g_autofree char *flags =
        g_strdup_printf(" --%s %.9g", limit.is_max ? "max" : "min", limit.value);

    puts("\nStart from:");
    print_command(args, has_own_bound(args) ? "" : flags);
    if (nz_format_find(survey->samples.shape.format)->family != NZ_FAMILY_GREY)
        puts("For a colour, give inspect --pick X,Y,W,H: a rectangle on the thing.");
    if (!is_plain || survey->samples.type > NZ_SAMPLE_UINT16)
        return;
    if (noise > 0 && spread > 1.25 * noise) {
        puts("The background is uneven. For small things, compare each pixel with its neighbours:");
        print_command(args, limit.is_max
                                ? " --reference local --polarity darker --sigma 4 --min 3"
                                : " --reference local --polarity brighter --sigma 4 --min 3");
    }
    if (values->frames > 1 && survey->samples.type == NZ_SAMPLE_UINT8) {
        puts("For what moves:");
        print_command(args, " --reference adaptive --min 30");
    }
}

void cli_survey_print(cli_survey *survey, const replay_run *run, const cli_args *args)
{
    const nz_shape *shape = &survey->samples.shape;
    const cli_tally *samples = &survey->sample_tally;
    tested values = {survey->has_reference ? &survey->signal_tally : samples,
                     (double)samples->count, (double)run->frames,
                     survey->samples.type != NZ_SAMPLE_FLOAT32};

    cli_tally_close(&survey->sample_tally);
    cli_tally_close(&survey->signal_tally);
    cli_tally_close(&survey->step_tally);
    printf("input      %s\nframes     %s%s of %ux%u %s", run->input.name,
           run->frames == run->frame_limit ? "the first " : "", cli_count(run->frames).text,
           run->width, run->height, shape->format);
    if (survey->duration_ns > 0 && run->frames > 1)
        printf(", at %.4g a second", 1e9 / (double)survey->duration_ns);
    if (samples->count == 0) {
        puts("\nsamples    none that is a number, inside roi and mask");
        return;
    }
    double noise = cli_tally_deviation(&survey->step_tally, 0, values.step) / G_SQRT2;
    printf("\nsamples    %s, from %.7g to %.7g\n", nz_sample_name(survey->samples.type),
           cli_tally_quantile(samples, 0), cli_tally_quantile(samples, 1));
    printf("level      %.7g, the median\n", cli_tally_quantile(samples, 0.5));
    printf("noise      %.3g, as a standard deviation, between nearby pixels\n", noise);
    double kept = (double)(nz_processor_counter(run->processor, "points") +
                           nz_processor_counter(run->processor, "points-lost"));
    printf("kept       %.3g%% with these settings, or %.1f points a frame\n",
           fmin(100 * kept / values.pixels, 100), kept / values.frames);
    replay_print_targets(run, stdout);
    /* A class number has no use for a threshold. */
    if (nz_settings_get(args->settings, "classes")) {
        puts("\nStart from:");
        print_command(args, "");
        return;
    }
    if (values.tally->count == 0)
        return;
    print_histogram(&values, survey->has_reference ? "signal" : "sample");
    print_thresholds(&values, !survey->has_reference);
    print_advice(survey, &values, args, noise);
}
