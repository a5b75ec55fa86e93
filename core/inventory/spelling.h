/* Values as programs, spreadsheets and people spell them. Each function gives NULL, or what is wrong with
 * the value. A time is never guessed: one read too early could delete a file that is being written. */
#pragma once

#include "core/base/str.h"

const char *lv_spelt_flag(lv_str text, bool *flag); /* empty is false */
const char *lv_spelt_number(lv_str text, int64_t *number);
/* A date alone is the end of that day. */
const char *lv_spelt_time(lv_str text, int64_t *ms);
/* Seconds, or thousandths, millionths or billionths of them, since 1970. */
const char *lv_epoch_time(int64_t number, int64_t *ms);
