/* Which delta.* properties may be changed, and to what. Other keys are free. */
#pragma once

#include "core/delta/snapshot.h"

/* The key in the case that every engine reads, or `key` itself. */
const char *lv_delta_property_spelling(const char *key);
/* `value` is NULL to unset. A wrong key or value fails with LV_USAGE, and a change that needs more than a
 * new metaData action with LV_REFUSED. */
LV_MUST_USE bool lv_delta_check_property(json_object *protocol, const char *key, const char *value,
                                         lv_error *err);
/* Whether it is a duration that delta-rs would take for its default. */
bool lv_delta_is_unportable_duration(const char *key, const char *value);
