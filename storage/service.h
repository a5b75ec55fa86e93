/* For clients of other HTTP services, such as catalogs: the connections and credentials of an lv_storage.
 *
 *     lv_http_request request = {.method = "POST", .body = json};
 *     lv_http_reply reply = {0};
 *     lv_buf_add(&request.url, endpoint);
 *     lv_http_add_header(&request, "content-type", LV_STR("application/x-amz-json-1.1"));
 *     bool replied = lv_storage_sign_aws(storage, &request, "glue", region, err) &&
 *                    lv_http_exchange(lv_storage_http(storage), &request, (lv_http_options){0}, &reply, err);
 */
#pragma once

#include "storage/auth/aws.h"
#include "storage/http/exchange.h"
#include "storage/storage.h"

LV_NEVER_NULL lv_http *lv_storage_http(lv_storage *storage);

/* Signs a finished request with SigV4 and the AWS credential chain. May block to get credentials. */
LV_MUST_USE bool lv_storage_sign_aws(lv_storage *storage, lv_http_request *request, const char *service,
                                     lv_str region, lv_error *err);
