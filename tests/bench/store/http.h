/* As much of HTTP/1.1 as S3's clients use. */
#pragma once

#include "core/base/buf.h"

/* Views into the connection's input. */
typedef struct sim_request {
    lv_str method, path, query, headers, body;
    size_t size; /* of all of it, once it has arrived */
} sim_request;

typedef struct sim_reply {
    int status;
    lv_buf headers, body;
    lv_str contents; /* sent in place of `body` if it has data; must outlive the reply */
} sim_reply;

/* False until the headers are whole. The body has arrived only when request->size <= input.size. */
bool sim_request_parse(lv_str input, sim_request *request);
lv_str sim_request_header(const sim_request *request, const char *name);
/* Says whether the query has the parameter, and sets *value, unless NULL, to its decoded value. */
bool sim_request_parameter(const sim_request *request, const char *name, lv_buf *value);
/* Appends the body, less the framing of AWS's signed chunks. */
void sim_request_add_payload(const sim_request *request, lv_buf *out);

void sim_reply_reset(sim_reply *reply);
/* Replaces the reply with S3's error document. */
void sim_reply_fail(sim_reply *reply, int status, const char *code);
/* Puts the status line before the headers and ends them; leaves in `contents` what is to follow. */
void sim_reply_finish(sim_reply *reply, bool headers_only);
