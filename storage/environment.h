/* Settings from environment variables and small files. An empty variable counts as unset. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"

/* The value of the first of these variables that is set. It is followed by a NUL. */
#define lv_env(...) lv_env_first((const char *const[]){__VA_ARGS__, NULL})
lv_str lv_env_first(const char *const *names);

/* "true", "yes", "on" or "1", in any case; and their opposites. An empty setting is neither. */
bool lv_setting_is_on(lv_str value);
bool lv_setting_is_off(lv_str value);

static inline lv_str lv_setting_or(lv_str value, lv_str fallback)
{
    return value.size ? value : fallback;
}

/* Replaces `contents` with a file of at most 4 MiB. Absent is LV_NOT_FOUND. */
LV_MUST_USE bool lv_settings_file_read(lv_str path, lv_buf *contents, lv_error *err);

/* How long a server may stay silent: LAKEVAC_STALL_TIMEOUT, from a second to an hour. */
int lv_stall_seconds(void);
