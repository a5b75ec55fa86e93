#include "proto/keys.h"
#include "support/unit.h"

/* Format 1, which every later lakevac must read. Z85 for the bytes 0, 0, 0, N is "0000N". */
#define COORDINATOR "coordinator 0000100002000030000400005000060000700008"
#define WORKER "worker 0000800007000060000500004000030000200001"
#define KEY_FILE "lakevac-key 1\n" COORDINATOR "\n" WORKER "\n"

TEST(format_1_is_read_however_it_was_saved)
{
    const lv_str files[] = {LV_STR(KEY_FILE), LV_STR("lakevac-key 1\n" COORDINATOR "\n" WORKER),
                            LV_STR("\xef\xbb\xbflakevac-key 1\r\n\r\n  " COORDINATOR " \r\n" WORKER "\r\n")};
    for (size_t i = 0; i < LV_COUNT(files); i++) {
        lv_keys keys;
        lv_error err;
        assert_ok(lv_keys_parse(files[i], "key", &keys, &err), &err);
        for (size_t byte = 0; byte < LV_KEY_BYTES; byte++) {
            assert_int_equal(keys.coordinator.secret[byte], byte % 4 == 3 ? byte / 4 + 1 : 0);
            assert_int_equal(keys.worker.secret[byte], byte % 4 == 3 ? 8 - byte / 4 : 0);
        }
        assert_memory_not_equal(keys.coordinator.public_key, keys.worker.public_key, LV_KEY_BYTES);
    }
}

static void assert_refused(lv_str text, const char *said)
{
    lv_keys keys;
    lv_error err;
    assert_fails(lv_keys_parse(text, "key", &keys, &err), &err, LV_USAGE, said);
    assert_null(strstr(err.message, "0000"));
}

TEST(a_damaged_file_is_refused_without_being_quoted)
{
    char text[] = KEY_FILE;
    for (size_t size = 0; size < strlen(text) - 1; size++)
        assert_refused((lv_str){text, size}, "not a lakevac key file");
    for (const char *outside_z85 = "\"~ \x80"; *outside_z85; outside_z85++) {
        text[sizeof text - 10] = *outside_z85;
        assert_refused(lv_str_of(text), "not a lakevac key file");
    }
    assert_refused(LV_STR("lakevac-key 1\n" WORKER "\n" COORDINATOR), "not a lakevac key file");
}

TEST(a_newer_format_is_named)
{
    assert_refused(LV_STR("lakevac-key 2\n"), "newer lakevac");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(format_1_is_read_however_it_was_saved),
        cmocka_unit_test(a_damaged_file_is_refused_without_being_quoted),
        cmocka_unit_test(a_newer_format_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
