#include "coordinator/lifecycle/price_file.h"

#include "coordinator/run/file_at.h"

const lv_option lv_price_options[] = {
    {"prices", "FILE", "JSON prices, in place of the built-in ones", .from_environment = true},
    {0},
};

static bool read_file(FILE *file, lv_prices *prices, lv_error *err)
{
    enum { ENOUGH = LV_PRICE_FILE_MAX_BYTES + 1 };
    lv_buf text = {0};
    text.size = fread(lv_buf_reserve(&text, ENOUGH), 1, ENOUGH, file);
    bool ok = ferror(file) ? lv_fail(err, LV_USAGE, "it cannot be read")
                           : lv_prices_read(prices, lv_buf_str(&text), err);
    lv_buf_release(&text);
    return ok;
}

bool lv_read_prices(const lv_args *args, lv_prices *prices, lv_error *err)
{
    *prices = lv_default_prices;
    const char *location = lv_args_text(args, "prices");
    if (!location)
        return true;
    lv_context *context = lv_context_new(args);
    FILE *file = lv_file_at_open(context, location, err);
    bool ok = file && read_file(file, prices, err);
    if (file)
        fclose(file);
    lv_context_destroy(&context);
    return ok || lv_error_wrap(err, "--prices");
}
