#include "lib/settings/setting_table.h"

#include "lib/base/error.h"

#include <math.h>
#include <string.h>

#define CHOICES(...)                                                                               \
    .type = NZ_SETTING_CHOICE, .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define NUMBER(low, high) .type = NZ_SETTING_NUMBER, .minimum = (low), .maximum = (high)
#define INTEGER(low, high) .type = NZ_SETTING_INTEGER, .minimum = (low), .maximum = (high)
#define MOST_BYTES 0x1p50

// clang-format off
static const nz_setting table[NZ_KEY_COUNT] = {
    [NZ_KEY_MIN] = {"min", NUMBER(-INFINITY, INFINITY), .live = true,
        .default_text = "-inf", .placeholder = "N",
        .help = "Keep signals of at least this value. With no bound set, non-zero ones are kept"},
    [NZ_KEY_MAX] = {"max", NUMBER(-INFINITY, INFINITY), .live = true,
        .default_text = "inf", .placeholder = "N",
        .help = "Keep signals of at most this value, zero included. An infinite bound is unset"},
    [NZ_KEY_INVERT] = {"invert", NZ_SETTING_BOOLEAN, .live = true,
        .default_text = "false", .placeholder = "BOOL",
        .help = "Keep the pixels that fail the test"},
    [NZ_KEY_CHANNEL] = {"channel", CHOICES("auto", "luma", "max", "red", "green", "blue", "alpha"),
        .default_text = "auto", .placeholder = "CHANNEL",
        .help = "What a pixel's sample is. auto is luma for grey and YUV, and the max of R, G "
                "and B for RGB"},
    [NZ_KEY_HUE] = {"hue", NZ_SETTING_TEXT, .minimum = 0, .maximum = 180,
        .placeholder = "LO:HI",
        .help = "Keep hues in this range, on OpenCV's scale of 0 to 180. It may wrap, as 170:10 "
                "does for red"},
    [NZ_KEY_SATURATION] = {"saturation", NZ_SETTING_TEXT, .minimum = 0, .maximum = 255,
        .placeholder = "LO:HI",
        .help = "Keep saturations in this range, from 0 to 255"},
    [NZ_KEY_SHIFT] = {"shift", INTEGER(0, 31),
        .default_text = "0", .placeholder = "BITS",
        .help = "Shift samples right first, for sensors that align them high"},
    [NZ_KEY_ROI] = {"roi", NZ_SETTING_TEXT, .live = true, .minimum = 0, .maximum = INT32_MAX,
        .placeholder = "X,Y,W,H",
        .help = "Keep pixels in this rectangle only. Coordinates stay those of the whole frame"},
    [NZ_KEY_MASK] = {"mask", NZ_SETTING_TABLE, .placeholder = "FILE",
        .help = "Keep pixels only where this image or array is non-zero"},
    [NZ_KEY_MIN_MAP] = {"min-map", NZ_SETTING_TABLE, .placeholder = "FILE",
        .help = "An image or array that gives a min for each pixel"},
    [NZ_KEY_REFERENCE_IMAGE] = {"reference-image", NZ_SETTING_TABLE, .placeholder = "FILE",
        .help = "The background for reference=image"},
    [NZ_KEY_REFERENCE] = {"reference", CHOICES("none", "previous", "average", "image"),
        .default_text = "none", .placeholder = "KIND",
        .help = "Test the difference from the previous frame, a running average or an image"},
    [NZ_KEY_ADAPT_RATE] = {"adapt-rate", NUMBER(0x1p-16, 1),
        .default_text = "0.03125", .placeholder = "RATE",
        .help = "The weight of each new frame in reference=average"},
    [NZ_KEY_POLARITY] = {"polarity", CHOICES("both", "brighter", "darker"),
        .default_text = "both", .placeholder = "SIDE",
        .help = "Which differences from the reference count"},
    [NZ_KEY_VALUE] = {"value", CHOICES("sample", "signal"),
        .default_text = "sample", .placeholder = "KIND",
        .help = "What a point carries: the sample, or its difference from the reference"},
    [NZ_KEY_COORDS] = {"coords", CHOICES("auto", "xy", "index", "none"),
        .default_text = "auto", .placeholder = "KIND",
        .help = "How a point's place is given. auto is xy for frames and none for arrays"},
    [NZ_KEY_CAPACITY] = {"capacity", INTEGER(0, INT32_MAX),
        .default_text = "auto", .placeholder = "POINTS",
        .help = "The most points a list holds; beyond it the first are kept and the list is "
                "flagged. auto is every pixel"},
    [NZ_KEY_BACKEND] = {"backend", CHOICES("auto", "cuda", "cpu"),
        .default_text = "auto", .placeholder = "NAME",
        .help = "What does the work. auto is CUDA where it works, and otherwise the CPU"},
    [NZ_KEY_THREADS] = {"threads", INTEGER(0, 256),
        .default_text = "auto", .placeholder = "N",
        .help = "Threads for the CPU back end. auto, or 0, goes by the cores and the frame's size"},
    [NZ_KEY_SIMD] = {"simd", CHOICES("auto", "none"),
        .default_text = "auto", .placeholder = "LEVEL",
        .help = "none makes the CPU back end run its plain reference, on one thread"},
    [NZ_KEY_MEMORY] = {"memory", CHOICES("auto", "managed", "pinned", "device"),
        .default_text = "auto", .placeholder = "KIND",
        .help = "Where CUDA finds frames and lists. auto is managed on a Nano or TX2, pinned on "
                "later Jetsons, and device on a discrete card"},
    [NZ_KEY_FRAME_SLOTS] = {"frame-slots", INTEGER(0, 1024),
        .default_text = "auto", .placeholder = "N",
        .help = "Frames that the plan holds. auto is 4, or none for arrays and device images"},
    [NZ_KEY_LIST_SLOTS] = {"list-slots", INTEGER(0, 1024),
        .default_text = "auto", .placeholder = "N",
        .help = "Full lists that the plan holds. auto is 3, or 1 for arrays and device images"},
    [NZ_KEY_RECORD_RESERVE] = {"record-reserve", INTEGER(0, MOST_BYTES),
        .default_text = "auto", .placeholder = "BYTES",
        .help = "Memory for exact-size records, for sinks that keep many. auto is 1M, or none for "
                "arrays and device images"},
    [NZ_KEY_MEMORY_LIMIT] = {"memory-limit", INTEGER(1, MOST_BYTES),
        .default_text = "auto", .placeholder = "BYTES",
        .help = "Refuse a plan above this size, such as 64M. auto is what is free"},
    [NZ_KEY_PRESET_FILE] = {"preset-file", NZ_SETTING_PATH, .placeholder = "FILE",
        .help = "Read settings from this file. Those given explicitly win"},
};
// clang-format on

const nz_setting *nz_setting_at(size_t index)
{
    return index < NZ_KEY_COUNT ? &table[index] : NULL;
}

/* Levenshtein distance from `typed` to the name of a setting. */
static size_t edits_between(const char *typed, const char *name)
{
    size_t row[32] = {0}, length = strlen(name);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (*typed != name[j - 1]);
            size_t skip = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replace < skip ? replace : skip;
        }
    }
    return row[length];
}

nz_status nz_setting_find(const char *name, nz_key_id *key)
{
    if (!name)
        return nz_fail(NZ_ERROR_ARGUMENT, "the setting's name is NULL");
    for (int i = 0; i < NZ_KEY_COUNT; i++) {
        if (strcmp(name, table[i].name) == 0) {
            *key = (nz_key_id)i;
            return NZ_OK;
        }
    }
    const char *nearest = NULL;
    size_t fewest = 3;
    for (int i = 0; i < NZ_KEY_COUNT; i++) {
        size_t edits = edits_between(name, table[i].name);
        if (edits < fewest) {
            fewest = edits;
            nearest = table[i].name;
        }
    }
    if (nearest)
        return nz_fail(NZ_ERROR_ARGUMENT, "there is no setting '%s'; did you mean '%s'?", name,
                       nearest);
    return nz_fail(NZ_ERROR_ARGUMENT,
                   "there is no setting '%.80s'; 'nonzero replay --help' lists them", name);
}

nz_status nz_table_find(const char *name, nz_table_id *id)
{
    nz_key_id key;
    NZ_TRY(nz_setting_find(name, &key));
    if (table[key].type != NZ_SETTING_TABLE)
        return nz_fail(NZ_ERROR_ARGUMENT,
                       "%s is not a table; the tables are mask, min-map and reference-image", name);
    *id = (nz_table_id)(key - NZ_KEY_MASK);
    return NZ_OK;
}

const char *nz_table_name(nz_table_id id)
{
    return table[NZ_KEY_MASK + id].name;
}
