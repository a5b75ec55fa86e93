#include "proto/message.h"
#include "support/unit.h"

static lv_message sample(lv_message_type type)
{
    return (lv_message){
        .type = type,
        .protocol = LV_PROTOCOL,
        .session = INT64_MIN,
        .binding_id = 2,
        .task_id = INT64_MAX,
        .clock_ms = 4,
        .name = LV_STR("host:1"),
        .binding = {.url = LV_STR("s3://b/t"), .witness_path = LV_STR("log"), .witness_hash = -5},
        .task = {.op = LV_OP_DELETE, .body = LV_STR("\0\xff"), .send_before_ms = 6},
        .result = {.code = LV_THROTTLED, .message = LV_STR("slow down"), .data = LV_STR("\0")}};
}

static lv_buf encoded(lv_message message)
{
    lv_buf bytes = {0};
    lv_message_encode(&message, &bytes);
    return bytes;
}

TEST(every_type_survives_a_round_trip_and_no_part_of_it_decodes)
{
    for (lv_message_type type = 1; type < LV_MSG_TYPE_END; type++) {
        lv_buf bytes = encoded(sample(type));
        lv_message decoded;
        assert_true(lv_message_decode(lv_buf_str(&bytes), &decoded));
        lv_buf again = encoded(decoded);
        assert_true(lv_str_equal(lv_buf_str(&again), lv_buf_str(&bytes)));
        for (size_t size = 0; size < bytes.size; size++)
            assert_false(lv_message_decode((lv_str){bytes.data, size}, &decoded));
        lv_buf_add_byte(&bytes, 0);
        assert_false(lv_message_decode(lv_buf_str(&bytes), &decoded));
        lv_buf_release(&bytes);
        lv_buf_release(&again);
    }
}

TEST(a_task_keeps_its_lease_and_is_tried_once)
{
    lv_request request = {.op = LV_OP_DELETE, .body = LV_STR("batch"), .send_before_ms = 1234};
    lv_buf bytes = encoded((lv_message){.type = LV_MSG_TASK, .task = lv_task_from_request(&request)});
    lv_message decoded;
    assert_true(lv_message_decode(lv_buf_str(&bytes), &decoded));
    request = lv_task_to_request(&decoded.task);
    assert_str(request.body, "batch");
    assert_true(request.op == LV_OP_DELETE && request.send_before_ms == 1234 && request.single_attempt);
    lv_buf_release(&bytes);
}

TEST(hello_and_reject_of_any_version_are_understood)
{
    lv_message message;
    assert_true(lv_message_decode(LV_STR("\x93\x01\x63\x81\x01\x02"), &message));
    assert_true(message.type == LV_MSG_HELLO && message.protocol == 99);
    assert_true(lv_message_decode(LV_STR("\x92\x02\x63"), &message));
    assert_true(message.type == LV_MSG_REJECT && message.protocol == 99);
}

TEST(values_of_the_wrong_kind_or_range_are_refused)
{
    const lv_str malformed[] = {
        LV_STR("\x92\x00\x01"),
        LV_STR("\x92\x7f\x01"),
        LV_STR("\x92\x07\xc4\x01x"),
        LV_STR("\x92\x07\xdd\xff\xff\xff\xff"),
        LV_STR("\x92\x07\xcf\xff\xff\xff\xff\xff\xff\xff\xff"),
        LV_STR("\x93\x07\x01"),
    };
    lv_message message;
    for (size_t i = 0; i < LV_COUNT(malformed); i++)
        assert_false(lv_message_decode(malformed[i], &message));
    const lv_message out_of_range[] = {{.type = LV_MSG_TASK, .task.op = LV_OP_COUNT},
                                       {.type = LV_MSG_RESULT, .result.code = LV_CODE_COUNT},
                                       {.type = LV_MSG_PING, .clock_ms = INT64_MAX}};
    for (size_t i = 0; i < LV_COUNT(out_of_range); i++) {
        lv_buf bytes = encoded(out_of_range[i]);
        assert_false(lv_message_decode(lv_buf_str(&bytes), &message));
        lv_buf_release(&bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_survives_a_round_trip_and_no_part_of_it_decodes),
        cmocka_unit_test(a_task_keeps_its_lease_and_is_tried_once),
        cmocka_unit_test(hello_and_reject_of_any_version_are_understood),
        cmocka_unit_test(values_of_the_wrong_kind_or_range_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
