#include "support/unit.h"

#include "core/base/fingerprint.h"
#include "core/base/location.h"
#include "core/base/time.h"
#include "core/codec/compression.h"

#include <time.h>

TEST(durations_in_every_spelling)
{
    static const struct {
        const char *text;
        int64_t ms;
        bool spark;
    } cases[] = {
        {"interval 30 days", 30 * LV_DAY, true},
        {"30 days", 30 * LV_DAY, true},
        {"  INTERVAL 30 DAYS ", 30 * LV_DAY, true},
        {"interval 1 week 23 days", 30 * LV_DAY, true},
        {"interval 2 days -12 hours", 36 * LV_HOUR, true},
        {"+1 hour", LV_HOUR, true},
        {"interval 1.5 seconds", 1500, true},
        {"1 millisecond 1 microsecond", 2, true},
        {"168h", 7 * LV_DAY, false},
        {"1d12h", 36 * LV_HOUR, false},
        {"250ms", 250, false},
        {"0", 0, false},
    };
    lv_error err;
    for (size_t i = 0; i < LV_COUNT(cases); i++) {
        int64_t ms = -1;
        assert_ok(lv_duration_parse(lv_str_of(cases[i].text), &ms, &err), &err);
        assert_int_equal(ms, cases[i].ms);
        assert_int_equal(lv_interval_parse(lv_str_of(cases[i].text), &ms, &err), cases[i].spark);
    }
}

TEST(bad_durations_say_why)
{
    static const char *const cases[][2] = {
        {"168", "ambiguous"},   {"1 month", "no fixed length"},
        {"-1 day", "negative"}, {"", "number"},
        {"interval", "number"}, {"3 fortnights", "unknown"},
        {"6M", "minutes or"},   {"99999999999999 weeks", "too long"},
    };
    lv_error err;
    int64_t ms;
    for (size_t i = 0; i < LV_COUNT(cases); i++)
        assert_fails(lv_duration_parse(lv_str_of(cases[i][0]), &ms, &err), &err, LV_USAGE, cases[i][1]);
}

TEST(calendar_agrees_with_libc)
{
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        time_t seconds = (time_t)unit_below(&seed, UINT64_C(40000000000)) - INT64_C(20000000000);
        struct tm fields;
        char expected[64];
        strftime(expected, sizeof expected, "%Y-%m-%dT%H:%M:%S.000Z", gmtime_r(&seconds, &fields));
        assert_string_equal(lv_time_rfc3339(seconds * 1000).text, expected);
        int64_t ms = 0;
        assert_true(lv_time_parse(lv_str_of(expected), &ms));
        assert_int_equal(ms, seconds * 1000);
    }
}

TEST(times_in_every_spelling)
{
    static const char *const same[] = {"2026-06-20 14:30:00", "2026-06-20 14:30", "2026-06-20T16:30:00+02:00",
                                       "2026-06-20T09:00:00.000000-0530", "2026-06-20 14:30:00 UTC"};
    static const char *const bad[] = {"2026-02-30", "2026-06-20T", "20/06/2026", "2026-06-20 25:00", ""};
    int64_t ms = 0;
    for (size_t i = 0; i < LV_COUNT(same); i++) {
        assert_true(lv_time_parse(lv_str_of(same[i]), &ms));
        assert_int_equal(ms, INT64_C(1781965800000));
    }
    for (size_t i = 0; i < LV_COUNT(bad); i++)
        assert_false(lv_time_parse(lv_str_of(bad[i]), &ms));
}

TEST(locations_match_only_at_a_slash_and_in_one_store)
{
    static const char *const cases[][3] = {
        {"/data/t", "file:/data/t/a", "a"},
        {"/data/t", "file://localhost/data/t/p=1/a", "p=1/a"},
        {"/data/t", "/data/t_backup/a", NULL},
        {"s3://b/t", "s3a://b/t/a", "a"},
        {"s3://b", "s3n://b/a", "a"},
        {"s3://b/t", "s3://other/t/a", NULL},
        {"s3://b/t", "gs://b/t/a", NULL},
        {"az://c/t", "abfss://c@one.dfs.core.windows.net/t/a", "a"},
        {"wasbs://c@one.blob.core.windows.net/t", "abfss://c@one.dfs.core.windows.net/t/a", "a"},
        {"abfss://c@one.dfs.core.windows.net/t", "abfss://c@two.dfs.core.windows.net/t/a", NULL},
    };
    for (size_t i = 0; i < LV_COUNT(cases); i++) {
        lv_str relative = {0};
        assert_int_equal(lv_location_under(lv_str_of(cases[i][0]), lv_str_of(cases[i][1]), &relative),
                         cases[i][2] != NULL);
        if (cases[i][2])
            assert_str(relative, cases[i][2]);
    }
}

TEST(paths_normalise_and_decode)
{
    static const char *const cases[][2] = {
        {"./a//b/../c", "a/c"}, {"/a/../../b", "/b"}, {"../t/a", "../t/a"}, {"a/../../b", "../b"}};
    lv_buf out = {0};
    for (size_t i = 0; i < LV_COUNT(cases); i++, out.size = 0) {
        assert_false(lv_path_is_confined(lv_str_of(cases[i][0])));
        lv_path_add_normalised(&out, lv_str_of(cases[i][0]));
        assert_str(lv_buf_str(&out), cases[i][1]);
    }
    assert_true(lv_percent_decode(&out, LV_STR("c2=+%20%253D%25250/f")));
    assert_str(lv_buf_str(&out), "c2=+ %3D%250/f");
    assert_false(lv_percent_decode(&out, LV_STR("100%")));
    assert_false(lv_percent_decode(&out, LV_STR("%4")));
    lv_buf_release(&out);
}

TEST(names_stay_text)
{
    lv_buf out = {0};
    lv_text_add_printable(&out, LV_STR("a\x1b[2J\n\xff\xc2\x9b\xc3\xa9"));
    assert_str(lv_buf_str(&out), "a\\x1b[2J\\x0a\\xff\\xc2\\x9b\xc3\xa9");
    out.size = 0;
    lv_text_add_shell_word(&out, LV_STR("it's $(x)"));
    assert_str(lv_buf_str(&out), "'it'\\''s $(x)'");
    lv_buf_release(&out);
    assert_string_equal(lv_text_count(-1204331).text, "-1,204,331");
    assert_string_equal(lv_text_bytes(1024 * 1024 - 1).text, "1.0 MiB");
}

TEST(codecs_notice_cuts_and_bombs)
{
    lv_buf plain = {0}, packed = {0}, out = {0};
    lv_error err;
    for (int i = 0; i < 20000; i++)
        lv_buf_printf(&plain, "row %d;", i % 7);
    for (lv_codec codec = LV_CODEC_SNAPPY; codec <= LV_CODEC_ZSTD; codec++, packed.size = out.size = 0) {
        lv_compress(codec, lv_buf_str(&plain), &packed);
        lv_str whole = lv_buf_str(&packed);
        assert_ok(lv_decompress(codec, whole, plain.size, &out, &err), &err);
        assert_true(lv_str_equal(lv_buf_str(&out), lv_buf_str(&plain)));
        assert_fails(lv_decompress(codec, whole, plain.size - 1, &out, &err), &err, LV_REFUSED, "expands");
        for (size_t cut = 1; cut < 64; cut++)
            assert_fails(
                lv_decompress(codec, lv_str_first(whole, whole.size - cut), plain.size * 2, &out, &err), &err,
                LV_REFUSED, "cut short");
    }
    lv_buf_release(&plain);
    lv_buf_release(&packed);
    lv_buf_release(&out);
}

TEST(a_small_deflate_block_is_read_whole_or_not_at_all)
{
    lv_buf plain = {0}, packed = {0}, out = {0};
    lv_error err;
    uint64_t seed = 1;
    for (int i = 0; i < 200; i++)
        lv_buf_printf(&plain, "data/%zu.parquet", unit_below(&seed, 1000000));
    lv_compress(LV_CODEC_DEFLATE, lv_buf_str(&plain), &packed);
    for (size_t size = 0; size < packed.size; size++)
        assert_fails(lv_decompress(LV_CODEC_DEFLATE, (lv_str){packed.data, size}, INT32_MAX, &out, &err),
                     &err, LV_REFUSED, "cut short");
    /* Python's writers leave a part of zlib's checksum behind the block. */
    lv_buf_add(&packed, LV_STR("abc"));
    out.size = 0;
    assert_ok(lv_decompress(LV_CODEC_DEFLATE, lv_buf_str(&packed), INT32_MAX, &out, &err), &err);
    assert_true(lv_str_equal(lv_buf_str(&out), lv_buf_str(&plain)));
    lv_buf_release(&plain);
    lv_buf_release(&packed);
    lv_buf_release(&out);
}

TEST(fingerprint_sets_hold_what_was_added)
{
    lv_fingerprint_set set = {0};
    for (int i = 0; i < 50000; i += 2)
        assert_true(lv_fingerprint_set_add(&set, lv_fingerprint_wide((lv_str){(char *)&i, sizeof i}, 7)));
    for (int i = 0; i < 50000; i++)
        assert_int_equal(lv_fingerprint_set_has(&set, lv_fingerprint_wide((lv_str){(char *)&i, sizeof i}, 7)),
                         i % 2 == 0);
    lv_fingerprint_set_release(&set);
}

TEST(varints_of_every_length_read_back_with_or_without_bytes_after_them)
{
    uint64_t seed = 1;
    lv_buf packed = {0};
    for (int i = 0; i < 20000; i++) {
        uint64_t number = unit_random(&seed) >> unit_below(&seed, 64), found = 0;
        packed.size = 0;
        lv_buf_add_varint(&packed, number);
        size_t size = packed.size, extra = unit_below(&seed, 10);
        while (packed.size < size + extra)
            lv_buf_add_byte(&packed, (char)unit_random(&seed));
        lv_str whole = lv_buf_str(&packed), cut = lv_str_first(whole, size - 1);
        assert_false(lv_str_take_varint(&cut, &found));
        assert_true(lv_str_take_varint(&whole, &found));
        assert_int_equal(found, number);
        assert_int_equal(whole.size, extra);
    }
    lv_buf_release(&packed);
}

TEST(a_plain_run_stops_at_every_byte_that_is_not_plain)
{
    for (int byte = 0; byte < 256; byte++) {
        for (size_t at = 0; at < 16; at++) {
            char text[] = "!~ 0123456789abc";
            text[at] = (char)byte;
            size_t run = lv_str_plain_run((lv_str){text, 16}, '&', '<', '>');
            if (byte < ' ' || byte >= 0x80 || strchr("&<>", byte))
                assert_in_range(run, at / 8 * 8, at);
            else
                assert_int_equal(run, 16);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_in_every_spelling),
        cmocka_unit_test(bad_durations_say_why),
        cmocka_unit_test(calendar_agrees_with_libc),
        cmocka_unit_test(times_in_every_spelling),
        cmocka_unit_test(locations_match_only_at_a_slash_and_in_one_store),
        cmocka_unit_test(paths_normalise_and_decode),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(codecs_notice_cuts_and_bombs),
        cmocka_unit_test(a_small_deflate_block_is_read_whole_or_not_at_all),
        cmocka_unit_test(fingerprint_sets_hold_what_was_added),
        cmocka_unit_test(varints_of_every_length_read_back_with_or_without_bytes_after_them),
        cmocka_unit_test(a_plain_run_stops_at_every_byte_that_is_not_plain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
