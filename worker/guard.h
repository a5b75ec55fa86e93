/* What a worker checks for itself, whatever its coordinator says. */
#pragma once

#include "proto/message.h"

/* The places that --allow names. With none, every place is allowed. */
typedef LV_ARRAY(const char *) lv_allowed;

LV_MUST_USE bool lv_guard_check_url(const lv_allowed *allowed, lv_str url, lv_error *err);
/* Safety rule 3: nothing outside the root and nothing in the log, and no change without a witness and a
 * lease. */
LV_MUST_USE bool lv_guard_check_task(const lv_binding *binding, const lv_store *store,
                                     const lv_request *request, lv_error *err);
