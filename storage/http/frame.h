/* The plainest form of HTTP/1.1: a GET, and a reply whose head states its length. */
#pragma once

#include "storage/http/message.h"

/* Appends the request as it travels. False, appending nothing, unless it is a GET of a plain URL. */
LV_MUST_USE bool lv_frame_add_request(lv_buf *out, const lv_http_request *request);

typedef enum lv_framing {
    LV_FRAME_INCOMPLETE,
    LV_FRAME_PLAIN,
    LV_FRAME_UNUSUAL, /* valid or not, it is for curl to judge */
} lv_framing;

typedef struct lv_frame {
    int status;
    lv_str headers;
    size_t head_size;
    int64_t body_size;
    bool is_last; /* on its connection */
} lv_frame;

enum { LV_FRAME_LONGEST_HEAD = 16 << 10 };

/* Reads the head that `bytes` starts with. */
lv_framing lv_frame_read(lv_str bytes, lv_frame *frame);
