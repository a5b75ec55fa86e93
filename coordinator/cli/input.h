/* Small files that the user hands in. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"

/* Appends the file, or standard input for "-". Fails with LV_USAGE, and leaves naming it to the caller. */
LV_MUST_USE bool lv_read_input(const char *path, lv_buf *contents, lv_error *err);
