/* Settings, by the names that element properties, flags and preset files use too. */
#ifndef NONZERO_SETTINGS_H
#define NONZERO_SETTINGS_H

#include <nonzero/image.h>

NZ_BEGIN_DECLS

typedef enum nz_setting_type {
    NZ_SETTING_NUMBER = 1,  /**< A real number; "1/32" and "inf" are understood. */
    NZ_SETTING_INTEGER = 2, /**< K, M and G multiply by 1024s. NZ_AUTO if the default is "auto". */
    NZ_SETTING_BOOLEAN = 3,
    NZ_SETTING_CHOICE = 4, /**< One of `choices`; as a number, its index. */
    NZ_SETTING_TEXT = 5,   /**< Numbers in a pattern, such as X,Y,W,H. */
    NZ_SETTING_PATH = 6,
    NZ_SETTING_TABLE = 7, /**< The path of an image, or its pixels: see nz_settings_set_table(). */
} nz_setting_type;

/** The number that stands for "auto" in an integer setting. */
#define NZ_AUTO (-1)

/** What reads a setting, or keeps a counter. */
typedef enum nz_stage {
    NZ_STAGE_COMPACTOR = 1,
    NZ_STAGE_BLOBS = 2,
    NZ_STAGE_GEOMETRY = 3,
    NZ_STAGE_CAMERA = 4, /**< The element nzv4l2src, and nothing in the library. */
} nz_stage;

/** A setting's description. The library owns it, and later releases may append fields. */
typedef struct nz_setting {
    const char *name;
    nz_setting_type type;
    bool live;                  /**< It changes between frames, with no new plan. */
    double minimum, maximum;    /**< Of a number or an integer. */
    const char *const *choices; /**< Of a choice; ends with NULL. */
    const char *default_text;   /**< NULL if it is unset by default. */
    const char *placeholder;    /**< For usage lines: "N", "X,Y,W,H", "FILE". */
    const char *help;
    const char *group; /**< "rule", "lists", "blobs", "geometry", "camera" or "memory". */
    nz_stage stage;
} nz_setting;

/** Each setting in turn, then NULL. */
NZ_API const nz_setting *nz_setting_at(size_t index);
/** The same for one group. */
NZ_API const nz_setting *nz_group_setting_at(const char *group, size_t index);

/** Values for the settings. One thread at a time. A failed call changes nothing. */
typedef struct nz_settings nz_settings;

NZ_API nz_status nz_settings_create(nz_settings **settings);
NZ_API nz_status nz_settings_copy(const nz_settings *settings, nz_settings **copy);
/** Accepts NULL. */
NZ_API void nz_settings_destroy(nz_settings *settings);

/**
 * Sets a value from text, whatever the locale. NULL unsets it. Setting `preset-file` reads that
 * file now, or if there is none, the shipped preset of that name. Values set by these calls,
 * earlier or later, win over the preset's.
 */
NZ_API nz_status nz_settings_set(nz_settings *settings, const char *name, const char *text);
NZ_API nz_status nz_settings_set_number(nz_settings *settings, const char *name, double number);

/** Sets `preset-file` to a shipped preset, whatever files there are. A wrong name lists them. */
NZ_API nz_status nz_settings_use_preset(nz_settings *settings, const char *name);

/** The value in force, valid until `settings` changes. NULL if unset or unknown. */
NZ_API const char *nz_settings_get(const nz_settings *settings, const char *name);
/** Whether a call or the preset gave the value, even if it is the default. */
NZ_API bool nz_settings_is_set(const nz_settings *settings, const char *name);
/** The value in force of a number, integer, boolean or choice; NaN for anything else. */
NZ_API double nz_settings_get_number(const nz_settings *settings, const char *name);

#define NZ_MAX_CLASSES 8

/** One of `classes`. Each pair is a low and a high end, both included, on OpenCV's 8-bit scales. */
typedef struct nz_class {
    char name[32];  /**< ASCII letters, digits, _ and -. Empty if it has none. */
    uint8_t hue[2]; /**< It wraps if the low end is the larger. */
    uint8_t saturation[2], value[2];
} nz_class;

/** Fills in the classes in force, and returns how many there are. Class 1 is `classes[0]`. */
NZ_API size_t nz_settings_get_classes(const nz_settings *settings,
                                      nz_class classes[NZ_MAX_CLASSES]);

/**
 * Gives the pixels of `mask`, `min-map` or `reference-image`; NULL takes them away. The library
 * opens no image file, so a table named by its path needs this call too.
 *
 * Host pixels are borrowed until nz_compactor_create() has copied them. With NZ_SHAPE_ON_DEVICE,
 * and for a processor, they must last until they are replaced or their user is destroyed.
 */
NZ_API nz_status nz_settings_set_table(nz_settings *settings, const char *name,
                                       const nz_image *table);

/** Finds the contradictions that need no frame to show, such as `min` above `max`. */
NZ_API nz_status nz_settings_check(const nz_settings *settings);

/**
 * What the setting `name` needs if its value is to have any effect, in words that begin with a
 * setting's name, such as "reference=local". NULL if it lacks nothing, or asks for nothing.
 */
NZ_API const char *nz_settings_unmet_need(const nz_settings *settings, const char *name);

NZ_END_DECLS

#endif
