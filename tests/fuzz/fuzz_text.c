/* Durations, times and URLs: each must survive being written out and read again. */
#include "core/base/location.h"
#include "core/base/time.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_times(lv_str input)
{
    int64_t ms, again;
    lv_error err;
    if (lv_interval_parse(input, &ms, &err))
        assert(ms >= 0 && lv_duration_parse(input, &again, &err) && again == ms);
    if (lv_time_parse(input, &ms) && lv_time_parse(lv_str_of(lv_time_rfc3339(ms).text), &again))
        assert(again == ms);
}

static void check_locations(lv_str input)
{
    lv_buf first = {0}, second = {0};
    lv_percent_encode(&first, input, "/");
    assert(lv_percent_decode(&second, lv_buf_str(&first)) && lv_str_equal(lv_buf_str(&second), input));

    first.size = second.size = 0;
    lv_path_add_normalised(&first, input);
    lv_path_add_normalised(&second, lv_buf_str(&first));
    assert(lv_str_equal(lv_buf_str(&first), lv_buf_str(&second)));

    first.size = second.size = 0;
    lv_location_add_redacted(&first, input);
    lv_text_add_printable(&second, lv_buf_str(&first));
    assert(first.size <= input.size && lv_utf8_is_valid(lv_buf_str(&second)));

    lv_str location = input, root = lv_str_take_until(&location, '\n'), relative;
    if (lv_location_under(root, location, &relative))
        assert(lv_str_ends(location, relative));
    lv_prefix_map_apply(&(lv_prefix_map){root, LV_STR("/t")}, 1, location, &first);
    lv_buf_release(&first);
    lv_buf_release(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lv_str input = {(const char *)data, size};
    check_times(input);
    check_locations(input);
    return 0;
}
