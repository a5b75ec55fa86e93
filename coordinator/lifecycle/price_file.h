/* The --prices option. */
#pragma once

#include "coordinator/cli/args.h"
#include "core/lifecycle/prices.h"

extern const lv_option lv_price_options[];

/* The default prices, but for those in the file, if one is named. */
LV_MUST_USE bool lv_read_prices(const lv_args *args, lv_prices *prices, lv_error *err);
