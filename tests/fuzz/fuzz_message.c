#include "proto/message.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lv_message message;
    if (!lv_message_decode((lv_str){(const char *)data, size}, &message))
        return 0;
    lv_objects_count(message.result.data);
    for (lv_failure failure; lv_failure_unpack(&message.result.failures, &failure);)
        continue;
    lv_buf again = {0};
    lv_message_encode(&message, &again);
    if (!lv_message_decode(lv_buf_str(&again), &message))
        abort();
    lv_buf_release(&again);
    return 0;
}
