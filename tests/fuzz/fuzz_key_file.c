#include "proto/keys.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lv_keys keys;
    lv_error err;
    if (!lv_keys_parse((lv_str){(const char *)data, size}, "key", &keys, &err) && err.code != LV_USAGE)
        abort();
    return 0;
}
