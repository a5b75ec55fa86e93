#include "http.h"

#include "core/base/location.h"
#include "storage/http/message.h"
#include "storage/system.h"

bool sim_request_parse(lv_str input, sim_request *request)
{
    size_t end = lv_str_find(input, LV_STR("\r\n\r\n"));
    if (end == LV_NOWHERE)
        return false;
    request->headers = lv_str_first(input, end);
    lv_str line = lv_str_take_until(&request->headers, '\n');
    request->method = lv_str_take_until(&line, ' ');
    request->query = lv_str_take_until(&line, ' ');
    request->path = lv_str_take_until(&request->query, '?');
    int64_t length;
    if (!lv_str_to_int(sim_request_header(request, "content-length"), &length) || length < 0)
        length = 0;
    request->body = lv_str_first(lv_str_from(input, end + 4), (size_t)length);
    request->size = end + 4 + (size_t)length;
    return true;
}

lv_str sim_request_header(const sim_request *request, const char *name)
{
    for (lv_str rest = request->headers; rest.size;) {
        lv_str value = lv_str_take_until(&rest, '\n');
        if (lv_str_equal_nocase(lv_str_take_until(&value, ':'), lv_str_of(name)))
            return lv_str_trim(value);
    }
    return LV_STR("");
}

bool sim_request_parameter(const sim_request *request, const char *name, lv_buf *value)
{
    if (value)
        value->size = 0;
    for (lv_str rest = request->query; rest.size;) {
        lv_str text = lv_str_take_until(&rest, '&');
        if (lv_str_is(lv_str_take_until(&text, '='), name))
            return !value || lv_percent_decode(value, text);
    }
    return false;
}

void sim_request_add_payload(const sim_request *request, lv_buf *out)
{
    lv_str rest = request->body;
    if (!lv_str_starts(sim_request_header(request, "x-amz-content-sha256"), LV_STR("STREAMING"))) {
        lv_buf_add(out, rest);
        return;
    }
    for (size_t size = 1; size && lv_str_find_byte(rest, '\n') != LV_NOWHERE;) {
        size = strtoul(lv_str_take_until(&rest, '\n').data, NULL, 16);
        lv_buf_add(out, lv_str_first(rest, size));
        rest = lv_str_from(rest, size + 2);
    }
}

void sim_reply_reset(sim_reply *reply)
{
    reply->status = 200;
    reply->headers.size = reply->body.size = 0;
    reply->contents = (lv_str){0};
}

void sim_reply_fail(sim_reply *reply, int status, const char *code)
{
    sim_reply_reset(reply);
    reply->status = status;
    lv_buf_printf(&reply->body, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, code);
}

void sim_reply_finish(sim_reply *reply, bool headers_only)
{
    if (!reply->contents.data)
        reply->contents = lv_buf_str(&reply->body);
    lv_buf head = {0};
    lv_buf_printf(&head, "HTTP/1.1 %d -\r\nDate: %s\r\nContent-Length: %zu\r\n%s\r\n", reply->status,
                  lv_http_date_text(lv_wall_ms()).text, reply->contents.size, lv_buf_cstr(&reply->headers));
    lv_buf_release(&reply->headers);
    reply->headers = head;
    if (headers_only)
        reply->contents.size = 0;
}
