#include "storage/auth/aws.h"

#include "storage/environment.h"

#include <ctype.h>
#include <stdio.h>

static bool from_environment(lv_http *http, lv_credential *found, lv_error *err)
{
    (void)http;
    lv_str id = lv_env("AWS_ACCESS_KEY_ID"), secret = lv_env("AWS_SECRET_ACCESS_KEY");
    if (!id.size && !secret.size)
        return lv_fail(err, LV_NOT_FOUND, "AWS_ACCESS_KEY_ID is not set");
    if (!id.size || !secret.size)
        return lv_fail(err, LV_DENIED, "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set");
    lv_credential_set_key(found, id, secret, lv_env("AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN"));
    return true;
}

bool lv_aws_find_credential(lv_http *http, lv_credential *found, lv_error *err)
{
    static const lv_credential_source sources[] = {{"the environment", from_environment}};
    return lv_credential_search(sources, LV_COUNT(sources), "AWS", http, found, err);
}

void lv_aws_add_region(lv_buf *out)
{
    lv_buf_add(out, lv_env("AWS_REGION", "AWS_DEFAULT_REGION"));
}

void lv_aws_add_endpoint(lv_buf *out, const char *service)
{
    char own[64];
    snprintf(own, sizeof own, "AWS_ENDPOINT_URL_%s", service);
    lv_buf_add(out, lv_env(own, "AWS_ENDPOINT_URL", "AWS_ENDPOINT"));
}

bool lv_aws_region_is_valid(lv_str region)
{
    for (size_t i = 0; i < region.size; i++)
        if (!isalnum((uint8_t)region.data[i]) && region.data[i] != '-' && region.data[i] != '_')
            return false;
    return region.size > 0 && region.size < 64;
}

const char *lv_aws_domain(lv_str region)
{
    return lv_str_starts(region, LV_STR("cn-"))     ? "amazonaws.com.cn"
           : lv_str_starts(region, LV_STR("eusc-")) ? "amazonaws.eu"
                                                    : "amazonaws.com";
}
