#include "core/sql/sql.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lv_sql_script script = {0};
    lv_error err;
    bool ok = lv_sql_parse((lv_str){(const char *)data, size}, &script, &err);
    if (!ok && err.code != LV_USAGE)
        abort();
    for (size_t i = 0; ok && i < script.statements.count; i++)
        if (!script.statements.items[i].table)
            abort();
    lv_sql_script_release(&script);
    return 0;
}
