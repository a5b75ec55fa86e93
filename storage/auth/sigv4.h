/* AWS Signature Version 4. */
#pragma once

#include "storage/auth/credential.h"
#include "storage/auth/crypto.h"

/* Remembers the day's signing key, and reuses its buffers. Zero is empty. */
typedef struct lv_sigv4 {
    lv_buf key_inputs;
    lv_hmac key;
    int64_t second;
    lv_text time; /* of that second */
    lv_buf scope, canonical, names, scratch;
} lv_sigv4;

void lv_sigv4_release(lv_sigv4 *signer);

/* Adds the host, date, token and authorization headers, signing every header that is there. If the request
 * has an x-amz-content-sha256 header, that stands for the body. An anonymous credential adds nothing. */
void lv_sigv4_sign(lv_sigv4 *signer, lv_http_request *request, const lv_credential *credential,
                   const char *service, lv_str region, int64_t now_ms);
