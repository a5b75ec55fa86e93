/* json-c, made strict and brief. It holds 64-bit integers exactly, which snapshot ids need. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"

#include <json.h>

enum { LV_JSON_MAX_DEPTH = 256 };

/* Exactly one value. Fails with LV_REFUSED. The caller owns *value, which is NULL for `null`. */
LV_MUST_USE bool lv_json_parse(lv_str text, json_object **value, lv_error *err);
/* The same, for a value whose tree has no reason to take more than `most_bytes` of memory. */
LV_MUST_USE bool lv_json_parse_within(lv_str text, uint64_t most_bytes, json_object **value, lv_error *err);
/* Compact text; it borrows from `value` and is followed by a NUL. */
lv_str lv_json_text(json_object *value);

/* Readers take NULL for `object`, and give NULL, an empty view with NULL data, or `absent` for a member
 * that is missing or has another type. Results borrow. */
json_object *lv_json_get(json_object *object, const char *key);
json_object *lv_json_get_object(json_object *object, const char *key);
json_object *lv_json_get_array(json_object *object, const char *key);
lv_str lv_json_get_str(json_object *object, const char *key);
int64_t lv_json_get_int(json_object *object, const char *key, int64_t absent);
bool lv_json_get_bool(json_object *object, const char *key, bool absent);
lv_str lv_json_as_str(json_object *value);
/* 0 for anything but an array. */
size_t lv_json_length(json_object *array);
/* Whether the member is missing, null or of this type. */
bool lv_json_may_be(json_object *object, const char *key, json_type type);

LV_NEVER_NULL json_object *lv_json_new_object(void);
LV_NEVER_NULL json_object *lv_json_new_array(void);
/* Bytes that are not UTF-8 become \xNN, so that the result is always valid JSON. */
LV_NEVER_NULL json_object *lv_json_new_str(lv_str text);

/* Writers take over `value`. LV_UNSET is written as null. */
void lv_json_set(json_object *object, const char *key, json_object *value);
void lv_json_set_str(json_object *object, const char *key, lv_str text);
void lv_json_set_cstr(json_object *object, const char *key, const char *text);
void lv_json_set_int(json_object *object, const char *key, int64_t value);
void lv_json_set_bool(json_object *object, const char *key, bool value);
void lv_json_push(json_object *array, json_object *value);
