/* A camera's calibration, from the YAML that ROS, OpenCV or Kalibr writes. */
#include "lib/geometry/calibration.h"

#include "lib/base/text.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <unistd.h>
#include <yaml.h>

#define MOST_BYTES (16 << 20) /* OpenCV may add every corner that it saw. */
#define MOST_NUMBERS 14       /* OpenCV's longest distortion */

#define FAIL(self, ...)                                                                            \
    ((void)snprintf((self)->result->fault, sizeof(self)->result->fault, __VA_ARGS__), false)
#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* OpenCV has no names of its own, so these are those of its samples and of common tools. */
#define MATRIX_KEYS                                                                                \
    KEYS("camera_matrix", "K", "M", "mtx", "camera_mat", "intrinsics", "intrinsic",                \
         "intrinsic_matrix")
#define TERM_KEYS                                                                                  \
    KEYS("distortion_coefficients", "distortion_coeffs", "distortion", "dist_coeffs",              \
         "dist_coeff", "dist_coefs", "dist", "D")

typedef struct reader {
    yaml_document_t document;
    const yaml_node_t *camera;
    const char *suffix; /* of the camera's keys, as in a stereo pair's M1 and D1 */
    nz_calibration *result;
} reader;

static const char *text_of(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

/* Whatever the case and the underscores, since OpenCV's samples spell one key in three ways. */
static bool is_spelt(const char *text, const char *const *words, const char *suffix)
{
    for (; *words; words++) {
        const char *ours = *words, *theirs = text;
        while (*(ours += *ours == '_') && (*ours | ' ') == (*(theirs += *theirs == '_') | ' '))
            ours++, theirs++;
        if (!*ours && strcmp(theirs + (*theirs == '_'), suffix) == 0)
            return true;
    }
    return false;
}

static bool is_among(const char *text, const char *const *words)
{
    return is_spelt(text, words, "");
}

static const yaml_node_t *find_in(reader *self, const yaml_node_t *map, const char *const *keys,
                                  const char *suffix)
{
    if (!map || map->type != YAML_MAPPING_NODE)
        return NULL;
    const yaml_node_pair_t *start = map->data.mapping.pairs.start,
                           *top = map->data.mapping.pairs.top;
    for (; *keys; keys++) /* The earlier names are the surer. */
        for (const yaml_node_pair_t *at = start; at < top; at++)
            if (is_spelt(text_of(yaml_document_get_node(&self->document, at->key)), KEYS(*keys),
                         suffix))
                return yaml_document_get_node(&self->document, at->value);
    return NULL;
}

/* The camera's own value, or else one that the whole file shares, such as a size. */
static const yaml_node_t *find(reader *self, const char *const *keys)
{
    const yaml_node_t *own = find_in(self, self->camera, keys, self->suffix);
    return own ? own : find_in(self, yaml_document_get_root_node(&self->document), keys, "");
}

/* Appends those of a scalar, a list, a list of rows, or the `data` of a matrix. */
static bool take_numbers(reader *self, const yaml_node_t *node, int depth,
                         double *numbers, // NOLINT(misc-no-recursion)
                         int *count)
{
    if (node->type == YAML_SEQUENCE_NODE && depth < 2) {
        yaml_node_item_t *at = node->data.sequence.items.start;
        while (at < node->data.sequence.items.top &&
               take_numbers(self, yaml_document_get_node(&self->document, *at), depth + 1, numbers,
                            count))
            at++;
        return at == node->data.sequence.items.top;
    }
    char *end;
    double number = strtod_l(text_of(node), &end, newlocale(LC_ALL_MASK, "C", (locale_t)0));
    if (end == text_of(node) || *end || !isfinite(number))
        return FAIL(self, "line %zu has '%.40s' in place of a number", node->start_mark.line + 1,
                    text_of(node));
    if (*count == MOST_NUMBERS)
        return FAIL(self, "line %zu has too many numbers", node->start_mark.line + 1);
    numbers[(*count)++] = number;
    return true;
}

static bool read_numbers(reader *self, const char *const *keys, double *numbers, int *count)
{
    const yaml_node_t *node = find(self, keys), *data = find_in(self, node, KEYS("data"), "");
    *count = 0;
    return node ? take_numbers(self, data ? data : node, 0, numbers, count)
                : FAIL(self, "the key %s is missing", keys[0]);
}

static bool read_model(reader *self)
{
    const char *camera = text_of(find(self, KEYS("camera_model")));
    const char *lens = text_of(find(self, KEYS("distortion_model", "dist_model")));
    const char *flag = text_of(find(self, KEYS("fisheye_model")));
    const char *const *pinholes =
        KEYS("plumb_bob", "rational_polynomial", "radtan", "radial-tangential", "none");
    const char *const *fisheyes = KEYS("equidistant", "fisheye");

    /* One release of ROS's calibrator wrote the distortion's model as camera_model. */
    bool is_lens = is_among(camera, pinholes) || is_among(camera, fisheyes);
    if (!is_among(camera, KEYS("", "pinhole")) && !is_lens)
        return FAIL(self, "camera_model is '%.40s', but must be pinhole", camera);
    if (!*camera && !*lens && find(self, KEYS("xi")))
        return FAIL(
            self, "it has the xi of an omnidirectional model, which is not a pinhole or a fisheye");
    lens = is_lens && !*lens ? camera : lens;
    if (*lens && !is_among(lens, pinholes) && !is_among(lens, fisheyes))
        return FAIL(self,
                    "distortion_model is '%.40s', but must be plumb_bob, rational_polynomial, "
                    "radtan, equidistant or none",
                    lens);
    bool is_fisheye = is_among(lens, fisheyes) || is_among(flag, KEYS("1", "true"));
    self->result->lens = is_fisheye       ? NZ_LENS_FISHEYE
                         : *lens || *flag ? NZ_LENS_PINHOLE
                                          : NZ_LENS_UNNAMED;
    return true;
}

static bool read_matrix(reader *self)
{
    double k[MOST_NUMBERS];
    int count;
    if (!read_numbers(self, MATRIX_KEYS, k, &count))
        return false;
    if (count != 4 && (count != 9 || k[3] != 0 || k[6] != 0 || k[7] != 0 || k[8] != 1))
        return FAIL(self,
                    "camera_matrix must be FX,0,CX, 0,FY,CY, 0,0,1, or intrinsics FX,FY,CX,CY");
    if (count == 9 && k[4] > 0 && fabs(k[1] * k[5]) > k[4])
        return FAIL(self,
                    "camera_matrix has a skew of %g, which moves the top row by more than a pixel; "
                    "calibrate with the skew fixed at 0",
                    k[1]);
    memcpy(self->result->intrinsics, count == 4 ? k : (double[]){k[0], k[4], k[2], k[5]},
           sizeof self->result->intrinsics);
    return true;
}

static bool read_terms(reader *self)
{
    nz_calibration *result = self->result;
    double terms[MOST_NUMBERS] = {0};
    int count, most = result->lens == NZ_LENS_FISHEYE ? 4 : NZ_MOST_TERMS;
    if (!read_numbers(self, TERM_KEYS, terms, &count))
        return false;
    while (count > most && terms[count - 1] == 0)
        count--;
    if (count > most || (count != 0 && count != 4 && count != 5 && count != 8))
        return FAIL(self,
                    "the distortion has %d terms, but a pinhole has 4, 5 or 8, and a fisheye 4",
                    count);
    result->term_count = count;
    memcpy(result->terms, terms, sizeof result->terms);
    return true;
}

static bool read_size(reader *self)
{
    const char *const *both =
                          KEYS("resolution", "camera_resolution", "image_size", "img_size", "dim"),
                      *const *width = KEYS("image_width", "img_width", "width"),
                      *const *height = KEYS("image_height", "img_height", "height");
    double sides[1 + MOST_NUMBERS];
    int count = 0, more = 0;
    if (find(self, both)) {
        if (!read_numbers(self, both, sides, &count))
            return false;
    } else if (!find(self, width) && !find(self, height)) {
        return true; /* Many of OpenCV's files have none. */
    } else if (!read_numbers(self, width, sides, &count) ||
               !read_numbers(self, height, sides + 1, &more)) {
        return false;
    }
    if (count + more != 2 || sides[0] < 1 || sides[1] < 1)
        return FAIL(self, "the image's size must be a width and a height above 0");
    self->result->width = sides[0];
    self->result->height = sides[1];
    return true;
}

/* The camera that a key such as M1 or K_left is the matrix of, or NULL. A scalar k1 is a term. */
static const char *suffix_of(const char *key, const yaml_node_t *value)
{
    static const char *const suffixes[] = {"0",     "1", "2", "left", "right", "Left",
                                           "Right", "l", "r", "L",    "R",     NULL};
    const char *const *suffix = suffixes;
    while (*suffix && !is_spelt(key, MATRIX_KEYS, *suffix))
        suffix++;
    return value->type == YAML_SCALAR_NODE ? NULL : *suffix;
}

/* The whole file is one camera, or else each of its entries that has or is a matrix is. */
static bool choose_camera(reader *self, const char *wanted)
{
    const yaml_node_t *root = yaml_document_get_root_node(&self->document);
    char names[200] = "";
    int matches = 0;
    if (!root || root->type != YAML_MAPPING_NODE)
        return FAIL(self, "it is not the YAML of ROS, OpenCV or Kalibr");
    bool has_own = find(self, MATRIX_KEYS);
    for (yaml_node_pair_t *at = root->data.mapping.pairs.start; at < root->data.mapping.pairs.top;
         at++) {
        const char *name = text_of(yaml_document_get_node(&self->document, at->key));
        const yaml_node_t *entry = yaml_document_get_node(&self->document, at->value);
        const char *suffix = has_own ? NULL : suffix_of(name, entry);
        if (!suffix && !find_in(self, entry, MATRIX_KEYS, ""))
            continue;
        name = suffix ? suffix : name;
        size_t used = strlen(names);
        (void)snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", name);
        if (!wanted || strcmp(name, wanted) == 0) {
            self->camera = suffix ? root : entry;
            self->suffix = suffix ? suffix : "";
            matches++;
        }
    }
    if (*names)
        return matches == 1 || FAIL(self, "write FILE:CAMERA, with one of its cameras: %s", names);
    self->camera = root;
    return !wanted || strcmp(wanted, text_of(find(self, KEYS("camera_name")))) == 0 ||
           FAIL(self, "it has one camera, so leave out :%.40s", wanted);
}

static bool parse(reader *self, char *text, size_t size)
{
    /* OpenCV starts with %YAML:1.0, which is no valid directive, and may leave out the ---. */
    if (size > 5 && memcmp(text, "%YAML", 5) == 0)
        *text = '#';
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return FAIL(self, "out of memory");
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);
    bool is_parsed = yaml_parser_load(&parser, &self->document) ||
                     FAIL(self, "line %zu is not YAML: %s", parser.problem_mark.line + 1,
                          parser.problem ? parser.problem : "out of memory");
    yaml_parser_delete(&parser);
    return is_parsed;
}

static bool load(reader *self, const char *path)
{
    FILE *file = fopen(path, "rbe");
    char *bytes = file ? malloc(MOST_BYTES) : NULL;
    size_t size = bytes ? fread(bytes, 1, MOST_BYTES, file) : 0;
    nz_text text = {0};
    bool is_loaded = !bytes || ferror(file) ? FAIL(self, "%s", strerror(errno))
                     : size == MOST_BYTES || nz_text_decode(bytes, size, &text) != NZ_OK
                         ? FAIL(self, "it is not UTF-8 or UTF-16 text of less than 16 MiB")
                         : parse(self, (char *)text.start, text.size);
    if (file)
        (void)fclose(file);
    free(text.converted);
    free(bytes);
    return is_loaded;
}

__attribute__((visibility("default"))) nz_calibration_reader nz_calibration_read;

bool nz_calibration_read(const char *name, nz_calibration *calibration)
{
    /* A file's own name may hold a colon. */
    const char *colon = access(name, F_OK) == 0 ? NULL : strrchr(name, ':');
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%.*s", colon ? (int)(colon - name) : PATH_MAX, name);

    reader self = {.suffix = "", .result = calibration};
    if (!load(&self, path))
        return false;
    bool is_read = choose_camera(&self, colon ? colon + 1 : NULL) && read_model(&self) &&
                   read_matrix(&self) && read_terms(&self) && read_size(&self);
    yaml_document_delete(&self.document);
    return is_read;
}
