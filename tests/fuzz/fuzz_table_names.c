#include "coordinator/tables/names.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lv_table_names names = {0};
    lv_error err;
    if (!lv_table_names_parse((lv_str){(const char *)data, size}, &names, &err) && err.code != LV_USAGE)
        abort();
    for (size_t i = 0; i < names.count; i++)
        if (!*names.items[i] || strpbrk(names.items[i], "\r\n"))
            abort();
    lv_table_names_release(&names);
    return 0;
}
