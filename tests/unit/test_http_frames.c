#include "support/unit.h"

#include "storage/http/frame.h"

#define PLAIN_HEAD "HTTP/1.1 206 Partial Content\r\nETag: \"a\"\r\nContent-Length:  4 \r\n\r\n"

TEST(a_plain_head_is_read_only_once_it_is_whole)
{
    const lv_str reply = LV_STR(PLAIN_HEAD "body");
    lv_frame frame;
    for (size_t size = 0; size <= reply.size; size++)
        assert_int_equal(lv_frame_read(lv_str_first(reply, size), &frame),
                         size < strlen(PLAIN_HEAD) ? LV_FRAME_INCOMPLETE : LV_FRAME_PLAIN);
    assert_int_equal(frame.status, 206);
    assert_int_equal(frame.head_size, strlen(PLAIN_HEAD));
    assert_int_equal(frame.body_size, 4);
    assert_str(frame.headers, "ETag: \"a\"\r\nContent-Length:  4 \r\n");
    assert_false(frame.is_last);
}

TEST(any_doubt_about_where_a_reply_ends_is_left_to_curl)
{
    static const char *const heads[] = {
        "HTTP/1.0 200 OK\r\ncontent-length: 1\r\n\r\n",
        "HTTP/1.1 100 Continue\r\ncontent-length: 1\r\n\r\n",
        "HTTP/1.1 204 No Content\r\ncontent-length: 1\r\n\r\n",
        "HTTP/1.1 304 Not Modified\r\ncontent-length: 1\r\n\r\n",
        "HTTP/1.1 2000 OK\r\ncontent-length: 1\r\n\r\n",
        "HTTP/1.1 200 OK\r\n\r\n",
        "HTTP/1.1 200 OK\ncontent-length: 1\n\n",
        "HTTP/1.1 200 OK\r\ncontent-length: +1\r\n\r\n",
        "HTTP/1.1 200 OK\r\ncontent-length: -1\r\n\r\n",
        "HTTP/1.1 200 OK\r\ncontent-length: 1, 1\r\n\r\n",
        "HTTP/1.1 200 OK\r\ncontent-length: 99999999999999999999\r\n\r\n",
        "HTTP/1.1 200 OK\r\ncontent-length : 1\r\n\r\n",
        "HTTP/1.1 200 OK\r\ncontent-length: 1\r\nContent-Length: 1\r\n\r\n",
        "HTTP/1.1 200 OK\r\ncontent-length: 1\r\n 0\r\n\r\n",
        "HTTP/1.1 200 OK\r\ncontent-length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
        "HTTP/1.1 200 OK\r\ncontent-length: 1\r\na: b\rc: d\r\n\r\n",
        "\r\nHTTP/1.1 200 OK\r\ncontent-length: 1\r\n\r\n",
    };
    lv_frame frame;
    for (size_t i = 0; i < LV_COUNT(heads); i++)
        if (lv_frame_read(lv_str_of(heads[i]), &frame) != LV_FRAME_UNUSUAL)
            fail_msg("%s", heads[i]);
    lv_buf endless = {0};
    lv_buf_printf(&endless, "HTTP/1.1 200 OK\r\na: %*s", LV_FRAME_LONGEST_HEAD, "");
    assert_int_equal(lv_frame_read(lv_buf_str(&endless), &frame), LV_FRAME_UNUSUAL);
    lv_buf_release(&endless);
}

static bool add_get(lv_buf *out, const char *url)
{
    lv_http_request request = {.method = "GET"};
    lv_buf_set(&request.url, lv_str_of(url));
    lv_http_add_header(&request, "range", LV_STR("bytes=0-1\r\nhost: other"));
    bool added = lv_frame_add_request(out, &request);
    lv_http_request_release(&request);
    return added;
}

TEST(only_plain_urls_are_framed_and_values_stay_in_their_header)
{
    static const char *const odd[] = {"http://h", "http://h/a b", "http://h/a\r\nb", "http://h/a#b",
                                      "http://user:secret@h/a"};
    lv_buf out = {0};
    for (size_t i = 0; i < LV_COUNT(odd); i++)
        assert_false(add_get(&out, odd[i]));
    assert_true(add_get(&out, "https://h:9/a%20b?c=d"));
    assert_str(lv_buf_str(&out), "GET /a%20b?c=d HTTP/1.1\r\nuser-agent: " LV_USER_AGENT
                                 "\r\nrange: bytes=0-1  host: other\r\nhost: h:9\r\n\r\n");
    lv_buf_release(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plain_head_is_read_only_once_it_is_whole),
        cmocka_unit_test(any_doubt_about_where_a_reply_ends_is_left_to_curl),
        cmocka_unit_test(only_plain_urls_are_framed_and_values_stay_in_their_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
