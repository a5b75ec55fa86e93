/* The small files in _delta_log/ that name a version and are overwritten. */
#pragma once

#include "core/codec/json.h"
#include "core/table/store.h"

/* The version in the file's `field`; -1 if the file is absent, torn or has none. */
int64_t lv_delta_read_hint(lv_store *store, const char *name, const char *field);
/* Replaces any small file that Spark may have written. `directory` ends in a slash. */
LV_MUST_USE bool lv_delta_overwrite(lv_store *store, lv_str directory, const char *name, lv_str contents,
                                    lv_error *err);
