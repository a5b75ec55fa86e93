#include "storage/http/frame.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lv_str bytes = {(const char *)data, size};
    lv_frame frame, cut;
    if (lv_frame_read(bytes, &frame) != LV_FRAME_PLAIN)
        return 0;
    int64_t stated;
    if (frame.head_size > size ||
        !lv_str_to_int(lv_http_find_header(frame.headers, "content-length"), &stated) ||
        stated != frame.body_size ||
        lv_frame_read(lv_str_first(bytes, frame.head_size - 1), &cut) != LV_FRAME_INCOMPLETE)
        abort();
    return 0;
}
