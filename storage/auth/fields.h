/* Headers and query parameters as lists, which both SigV4 and Azure's Shared Key sort before signing. */
#pragma once

#include "core/base/arena.h"

typedef struct lv_field {
    lv_str name, value;
} lv_field;

typedef struct lv_fields {
    lv_field *items;
    size_t count;
} lv_fields;

/* Both are held in `arena`, or borrow. Header names are in lower case. Parameters are unescaped. */
lv_fields lv_fields_of_headers(lv_arena *arena, lv_str headers);
lv_fields lv_fields_of_query(lv_arena *arena, lv_str query);
lv_str lv_lower_case(lv_arena *arena, lv_str text);
/* By name, then by value, bytewise. */
void lv_fields_sort(lv_fields fields);
