#include "storage/http/frame.h"

static bool is_visible(char c)
{
    return c > ' ' && c < 0x7f;
}

static bool is_plain_url(lv_str text, lv_url url)
{
    for (size_t i = 0; i < text.size; i++)
        if (!is_visible(text.data[i]) || text.data[i] == '#')
            return false;
    return lv_str_starts(url.path, LV_STR("/")) && lv_str_find_byte(url.origin, '@') == LV_NOWHERE;
}

static void add_header(lv_buf *out, lv_str name, lv_str value)
{
    lv_buf_add(out, name);
    lv_buf_add(out, LV_STR(": "));
    lv_buf_add(out, value);
    lv_buf_add(out, LV_STR("\r\n"));
}

bool lv_frame_add_request(lv_buf *out, const lv_http_request *request)
{
    lv_str text = lv_buf_str(&request->url), headers = lv_buf_str(&request->headers);
    lv_url url = lv_url_split(text);
    if (strcmp(request->method, "GET") != 0 || request->body.size || !is_plain_url(text, url))
        return false;
    lv_buf_add(out, LV_STR("GET "));
    lv_buf_add(out, lv_str_from(text, url.origin.size));
    lv_buf_add(out, LV_STR(" HTTP/1.1\r\n"));
    add_header(out, LV_STR("user-agent"), LV_STR(LV_USER_AGENT));
    bool has_host = false;
    for (lv_str name, value; lv_http_take_header(&headers, &name, &value);) {
        has_host |= lv_str_equal_nocase(name, LV_STR("host"));
        add_header(out, name, value);
    }
    if (!has_host)
        add_header(out, LV_STR("host"), url.host);
    lv_buf_add(out, LV_STR("\r\n"));
    return true;
}

static bool read_digits(lv_str text, int64_t *number)
{
    return text.size && text.data[0] >= '0' && text.data[0] <= '9' && lv_str_to_int(text, number);
}

/* The line must end in CRLF, and hold no other control character than a tab. */
static bool take_line(lv_str *head, lv_str *line)
{
    *line = lv_str_take_until(head, '\n');
    bool clean = lv_str_take_suffix(line, LV_STR("\r"));
    for (size_t i = 0; i < line->size; i++)
        clean &= (uint8_t)line->data[i] >= ' ' || line->data[i] == '\t';
    return clean;
}

/* Some statuses mean that no body follows, whatever length is stated. */
static bool read_status(lv_str line, lv_frame *frame)
{
    int64_t status;
    if (!lv_str_take_prefix(&line, LV_STR("HTTP/1.1 ")))
        return false;
    lv_str digits = lv_str_take_until(&line, ' ');
    if (digits.size != 3 || !read_digits(digits, &status))
        return false;
    frame->status = (int)status;
    return status == 200 || status == 206 || (status >= 400 && status < 600);
}

static bool read_header(lv_str line, lv_frame *frame)
{
    size_t size = 0;
    while (size < line.size && is_visible(line.data[size]) && line.data[size] != ':')
        size++;
    lv_str name = lv_str_first(line, size), value = lv_str_from(line, size);
    if (size == 0 || !lv_str_take_prefix(&value, LV_STR(":")))
        return false;
    if (lv_str_equal_nocase(name, LV_STR("content-length")))
        return frame->body_size < 0 && read_digits(lv_str_trim(value), &frame->body_size);
    if (lv_str_equal_nocase(name, LV_STR("connection")))
        frame->is_last |= !lv_str_equal_nocase(lv_str_trim(value), LV_STR("keep-alive"));
    return !lv_str_equal_nocase(name, LV_STR("transfer-encoding"));
}

lv_framing lv_frame_read(lv_str bytes, lv_frame *frame)
{
    *frame = (lv_frame){.body_size = -1};
    lv_str rest = lv_str_first(bytes, LV_FRAME_LONGEST_HEAD), line;
    while (lv_str_find_byte(rest, '\n') != LV_NOWHERE) {
        size_t before = rest.size;
        bool is_first = frame->head_size == 0;
        if (!take_line(&rest, &line) || (is_first && !read_status(line, frame)))
            return LV_FRAME_UNUSUAL;
        frame->head_size += before - rest.size;
        if (is_first)
            frame->headers = lv_str_first(lv_str_from(bytes, frame->head_size), 0);
        else if (line.size == 0)
            return frame->body_size >= 0 ? LV_FRAME_PLAIN : LV_FRAME_UNUSUAL;
        else if (read_header(line, frame))
            frame->headers.size += before - rest.size;
        else
            return LV_FRAME_UNUSUAL;
    }
    return bytes.size < LV_FRAME_LONGEST_HEAD ? LV_FRAME_INCOMPLETE : LV_FRAME_UNUSUAL;
}
