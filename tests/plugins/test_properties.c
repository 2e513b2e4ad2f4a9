/* Settings as properties: good values, bad ones, and changes while frames flow. */
#include "support.h"

#include <glib/gstdio.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#define ROW RAW(GRAY8, 4, 1)

static GstBuffer *ramp(void)
{
    return frame_of(BYTES(0, 5, 20, 200));
}

/* A file that the test removes with forget_file(). */
static char *file_with(const char *text)
{
    char *path = NULL;

    close(g_file_open_tmp("nonzero test!XXXXXX", &path, NULL));
    assert_true(g_file_set_contents(path, text, -1, NULL));
    return path;
}

static void forget_file(char *path)
{
    g_remove(path);
    g_free(path);
}

TEST(each_setting_and_counter_is_a_property_with_its_default)
{
    g_autoptr(GstElement) element =
        gst_object_ref_sink(gst_element_factory_make("nzcompact", NULL));

    for (size_t i = 0; nz_setting_at(i); i++) {
        GParamSpec *spec =
            g_object_class_find_property(G_OBJECT_GET_CLASS(element), nz_setting_at(i)->name);
        GValue value = G_VALUE_INIT;

        assert_int_equal(spec != NULL, nz_setting_at(i)->stage == NZ_STAGE_COMPACTOR);
        if (!spec)
            continue;
        g_object_get_property(G_OBJECT(element), spec->name,
                              g_value_init(&value, spec->value_type));
        assert_true(g_param_value_defaults(spec, &value));
        g_object_set_property(G_OBJECT(element), spec->name, &value);
        g_value_unset(&value);
    }
    for (size_t i = 0; nz_counter_at(i); i++)
        if (nz_counter_at(i)->stage == NZ_STAGE_COMPACTOR)
            assert_int_equal(counter(element, nz_counter_at(i)->name), 0);
    assert_int_equal(gst_element_set_state(element, GST_STATE_PAUSED), GST_STATE_CHANGE_SUCCESS);
    gst_element_set_state(element, GST_STATE_NULL);
}

TEST(properties_show_true_ranges_and_no_blob_rows)
{
    g_autoptr(GstElement) element =
        gst_object_ref_sink(gst_element_factory_make("nzcompact", NULL));
    GObjectClass *klass = G_OBJECT_GET_CLASS(element);
    GParamSpecDouble *rate = G_PARAM_SPEC_DOUBLE(g_object_class_find_property(klass, "adapt-rate"));
    GParamSpecInt *threads = G_PARAM_SPEC_INT(g_object_class_find_property(klass, "threads"));

    assert_true(rate->minimum == 1.0 / 65536 && rate->maximum == 1);
    assert_true(threads->minimum == NZ_AUTO && threads->maximum == 256);
    assert_null(g_object_class_find_property(klass, "min-area"));
}

TEST(nzblobs_reads_a_preset_and_its_own_properties_win)
{
    char *preset = file_with("min = 1\nmin-area = 3\nconnectivity = 4\n");
    g_autoptr(GstElement) element = gst_object_ref_sink(gst_element_factory_make("nzblobs", NULL));
    guint area = 0, connectivity = 0;

    g_object_set(element, "connectivity", 8, "preset-file", preset, NULL);
    g_object_get(element, "min-area", &area, "connectivity", &connectivity, NULL);
    assert_true(area == 3 && connectivity == 8);
    forget_file(preset);
}

TEST(bad_values_stop_the_start)
{
    expect_no_start("nzcompact roi=1,2", "roi");
    expect_no_start("nzcompact threads=-7", "threads");
    expect_no_start("nzcompact shift=99", "shift");
    expect_no_start("nzcompact adapt-rate=2", "adapt-rate");
    expect_no_start("nzcompact memory-limit=lots", "memory-limit");
    expect_no_start("nzcompact min=9 max=3", "max");
    expect_no_start("nzcompact list-slots=0", "list-slots");
    expect_no_start("nzcompact mask=no-such-mask.png", "no-such-mask.png");
    expect_no_start("nzcompact preset-file=no-such.conf", "no-such.conf");
}

/* A change is refused with one warning, and frames go on under `min=100`. */
static void expect_refusal(GstHarness *harness, const char *name, const char *value,
                           const char *words)
{
    gst_util_set_object_arg(G_OBJECT(harness->element), name, value);
    expect_list(harness, ramp(), "(3,0,200)");
    expect_list(harness, ramp(), "(3,0,200)");
    expect_message(harness->element, GST_MESSAGE_WARNING, words);
}

static char *property_text(GstElement *element, const char *name)
{
    g_auto(GValue) value = G_VALUE_INIT;

    g_value_init(&value, G_TYPE_STRING);
    g_object_get_property(G_OBJECT(element), name, &value);
    return g_strdup_value_contents(&value);
}

TEST(a_value_that_is_set_again_keeps_the_reference)
{
    GstHarness *harness = harness_new("nzcompact reference=average", ROW);
    guint count = 0;
    g_autofree GParamSpec **specs =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(harness->element), &count);

    expect_list(harness, frame_filled(0, 4), "");
    for (guint i = 0; i < count; i++) {
        g_auto(GValue) value = G_VALUE_INIT;

        if ((specs[i]->flags & G_PARAM_READWRITE) != G_PARAM_READWRITE ||
            specs[i]->owner_type == GST_TYPE_OBJECT)
            continue;
        g_object_get_property(G_OBJECT(harness->element), specs[i]->name,
                              g_value_init(&value, specs[i]->value_type));
        g_object_set_property(G_OBJECT(harness->element), specs[i]->name, &value);
    }
    expect_list(harness, ramp(), "(1,0,5) (2,0,20) (3,0,200)");
    expect_no_message(harness->element);
    harness_free(harness);
}

TEST(a_bad_value_while_playing_is_undone_and_holds_nothing_back)
{
    static const struct {
        const char *name, *bad, *words;
    } slips[] = {
        {"max", "50", "max"},
        {"roi", "0,0,9,9", "roi"},
        {"roi", "1,2", "roi"},
        {"mask", "no-such-mask.png", "no-such-mask.png"},
        {"preset-file", "no-such.conf", "no-such.conf"},
        {"shift", "99", "shift"},
        {"list-slots", "0", "list-slots"},
        {"memory-limit", "1K", "memory-limit"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(slips); i++) {
        GstHarness *harness = harness_new("nzcompact min=100", ROW);

        g_autofree char *before = property_text(harness->element, slips[i].name);
        expect_refusal(harness, slips[i].name, slips[i].bad, slips[i].words);
        g_autofree char *after = property_text(harness->element, slips[i].name);
        assert_string_equal(before, after);
        g_object_set(harness->element, "min", 20.0, NULL);
        expect_list(harness, ramp(), "(2,0,20) (3,0,200)");
        expect_no_message(harness->element);
        harness_free(harness);
    }
}

TEST(a_table_outlasts_its_file_and_new_caps_but_not_a_stop)
{
    char *mask = file_with("0,0,0,1\n");
    GstHarness *harness = harness_new("nzcompact", ROW);

    g_object_set(harness->element, "mask", mask, NULL);
    expect_list(harness, ramp(), "(3,0,200)");
    forget_file(mask);
    expect_refusal(harness, "mask", "no-such-mask.png", "no-such-mask.png");
    gst_harness_set_src_caps_str(harness, RAW(GRAY16_LE, 4, 1));
    expect_list(harness, frame_filled(1, 8), "(3,0,257)");
    expect_no_message(harness->element);

    gst_element_set_state(harness->element, GST_STATE_READY);
    assert_int_equal(gst_element_set_state(harness->element, GST_STATE_PAUSED),
                     GST_STATE_CHANGE_FAILURE);
    expect_message(harness->element, GST_MESSAGE_ERROR, "nonzero test!");
    harness_free(harness);
}

static void expect_blurb(const char *property, const char *words)
{
    g_autoptr(GstElement) element =
        gst_object_ref_sink(gst_element_factory_make("nzcompact", NULL));
    GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), property);

    assert_non_null(strstr(g_param_spec_get_blurb(spec), words));
}

TEST(blurbs_give_the_spellings_that_properties_take)
{
    expect_blurb("threads", "-1 for auto");
    expect_blurb("capacity", "digits alone");
    expect_blurb("adapt-rate", "as a decimal");
}

TEST(a_plan_above_the_limit_is_one_error)
{
    GstHarness *harness = harness_new("nzcompact memory-limit=1K", ROW);

    assert_int_equal(gst_harness_push(harness, ramp()), GST_FLOW_ERROR);
    expect_message(harness->element, GST_MESSAGE_ERROR, "memory-limit");
    harness_free(harness);
}

TEST(the_rule_changes_between_frames)
{
    GstHarness *harness = harness_new("nzcompact max=10", ROW);

    expect_list(harness, ramp(), "(0,0,0) (1,0,5)");
    g_object_set(harness->element, "min", 1.0, NULL);
    expect_list(harness, ramp(), "(1,0,5)");
    g_object_set(harness->element, "invert", TRUE, "roi", "1,0,2,1", NULL);
    expect_list(harness, ramp(), "(2,0,20)");
    g_object_set(harness->element, "shift", 1, "invert", FALSE, NULL);
    expect_list(harness, ramp(), "(1,0,2) (2,0,10)");
    assert_int_equal(counter(harness->element, "frames"), 4);
    harness_free(harness);
}

TEST(values_set_together_apply_together)
{
    GstHarness *harness = harness_new("nzcompact min=1 max=10", ROW);

    g_object_freeze_notify(G_OBJECT(harness->element));
    g_object_set(harness->element, "min", 20.0, NULL);
    expect_list(harness, ramp(), "(1,0,5)");
    g_object_set(harness->element, "max", 30.0, NULL);
    g_object_thaw_notify(G_OBJECT(harness->element));
    expect_list(harness, ramp(), "(2,0,20)");
    harness_free(harness);
}

TEST(tables_change_between_frames)
{
    char *left = file_with("1,1,0,0\n");
    char *right = file_with("0,0,1,0\n");
    char *narrow = file_with("1,1,1\n");
    GstHarness *harness = harness_new("nzcompact reference=previous", ROW);

    g_object_set(harness->element, "mask", left, NULL);
    expect_list(harness, frame_filled(1, 4), "");
    expect_list(harness, frame_filled(2, 4), "(0,0,2) (1,0,2)");
    g_object_set(harness->element, "mask", right, NULL);
    expect_list(harness, frame_filled(3, 4), "(2,0,3)"); /* The reference is kept. */
    g_object_set(harness->element, "mask", NULL, NULL);
    expect_list(harness, frame_filled(4, 4), "");
    expect_list(harness, frame_filled(5, 4), "(0,0,5) (1,0,5) (2,0,5) (3,0,5)");
    g_object_set(harness->element, "mask", narrow, NULL);
    expect_list(harness, frame_of(BYTES(5, 5, 5, 6)), "(3,0,6)"); /* And through a refusal. */
    expect_message(harness->element, GST_MESSAGE_WARNING, "3x1");

    g_object_set(harness->element, "mask", left, NULL);
    expect_list(harness, ramp(), "");
    gst_harness_set_src_caps_str(harness, RAW(GRAY8, 8, 1));
    assert_int_equal(gst_harness_push(harness, frame_filled(1, 8)), GST_FLOW_ERROR);
    expect_message(harness->element, GST_MESSAGE_ERROR, "8x1");
    harness_free(harness);
    forget_file(left);
    forget_file(right);
    forget_file(narrow);
}

TEST(explicit_values_win_over_a_preset)
{
    char *preset = file_with("min = 5\nmax = 6\n");
    GstHarness *harness = harness_new("nzcompact max=20", ROW);

    g_object_set(harness->element, "preset-file", preset, NULL);
    expect_list(harness, ramp(), "(1,0,5) (2,0,20)");
    harness_free(harness);
    forget_file(preset);
}

TEST(settings_are_copied_with_their_tables)
{
    static const guint8 floors[] = {1, 6, 20, 255};
    GstHarness *harness = harness_new("nzcompact invert=true", ROW);
    nz_settings *settings = NULL;
    g_autofree char *backend = NULL;
    g_autofree char *fallback = NULL;

    assert_int_equal(nz_settings_create(&settings), NZ_OK);
    nz_settings_set(settings, "backend", on_cuda() ? "cuda" : "cpu");
    nz_settings_set_table(settings, "min-map", &(nz_image){{"uint8", 4, 1}, {floors}});
    g_object_set(harness->element, "settings", settings, NULL);
    nz_settings_destroy(settings);
    expect_list(harness, ramp(), "(2,0,20)");
    g_object_get(harness->element, "backend-in-use", &backend, "backend-fallback", &fallback, NULL);
    assert_true(g_str_has_prefix(backend, on_cuda() ? "cuda" : "cpu"));
    assert_null(fallback);

    gst_util_set_object_arg(G_OBJECT(harness->element), "backend", "auto");
    expect_list(harness, ramp(), "(2,0,20)");
    g_free(backend);
    g_object_get(harness->element, "backend-in-use", &backend, "backend-fallback", &fallback, NULL);
    assert_int_equal(fallback != NULL, g_str_has_prefix(backend, "cpu"));
    harness_free(harness);
}

TEST(truncation_is_flagged_and_counted)
{
    static const guint8 levels[] = {20, 200, 200};
    GstHarness *harness = harness_new(
        "nzcompact reference=previous min=26 capacity=100 checksum=false", RAW(GRAY8, 64, 48));

    for (guint i = 0; i < G_N_ELEMENTS(levels); i++) {
        g_autoptr(GstBuffer) list =
            gst_harness_push_and_pull(harness, frame_filled(levels[i], 64 * 48));
        nz_record record = read_record(list);

        assert_int_equal(record.points.count, i == 1 ? 100 : 0);
        assert_int_equal(record.points.total, i == 1 ? 3072 : 0);
        assert_int_equal(record.points.flags, i == 1 ? NZ_POINTS_TRUNCATED : 0);
        assert_int_equal(record.flags, NZ_RECORD_NO_CHECKSUM);
    }
    assert_int_equal(counter(harness->element, "truncated"), 1);
    harness_free(harness);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_setting_and_counter_is_a_property_with_its_default),
        cmocka_unit_test(properties_show_true_ranges_and_no_blob_rows),
        cmocka_unit_test(nzblobs_reads_a_preset_and_its_own_properties_win),
        cmocka_unit_test(bad_values_stop_the_start),
        cmocka_unit_test(a_value_that_is_set_again_keeps_the_reference),
        cmocka_unit_test(a_bad_value_while_playing_is_undone_and_holds_nothing_back),
        cmocka_unit_test(a_table_outlasts_its_file_and_new_caps_but_not_a_stop),
        cmocka_unit_test(blurbs_give_the_spellings_that_properties_take),
        cmocka_unit_test(a_plan_above_the_limit_is_one_error),
        cmocka_unit_test(the_rule_changes_between_frames),
        cmocka_unit_test(values_set_together_apply_together),
        cmocka_unit_test(tables_change_between_frames),
        cmocka_unit_test(explicit_values_win_over_a_preset),
        cmocka_unit_test(settings_are_copied_with_their_tables),
        cmocka_unit_test(truncation_is_flagged_and_counted),
    };
    return cmocka_run_group_tests(tests, start_gstreamer, NULL);
}
