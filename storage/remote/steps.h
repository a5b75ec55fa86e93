/* Parts of steps that every dialect would write alike. */
#pragma once

#include "storage/remote/remote.h"

/* A read: the first goes in `build`, and the others are its `read` and `tolerate`. */
void lv_step_ask_for_range(lv_remote_job *job, const char *header);
bool lv_step_read_contents(lv_remote_job *job);
bool lv_step_tolerate_range_past_end(lv_remote_job *job);

/* For the `build` of a write. */
void lv_step_ask_only_if_absent(lv_remote_job *job);

/* The `tolerate` of a delete. */
bool lv_step_tolerate_absence(lv_remote_job *job);
bool lv_refusal_is_absence(const lv_refusal *refusal);
/* Whether its name is one of these, which spaces separate. */
bool lv_refusal_is(const lv_refusal *refusal, const char *names);

/* What a store means by some of its error codes. */
typedef struct lv_meaning {
    const char *names;
    lv_code code;
    lv_blame blame;
} lv_meaning;

void lv_refusal_interpret(lv_refusal *refusal, const lv_meaning *meanings, size_t count);

/* The job's object, with the size and time that the reply to a HEAD gives. */
LV_MUST_USE bool lv_step_read_head(lv_remote_job *job, lv_object *object);
/* LV_OBJECT_SPECIAL for a folder marker and for a name that no request may use. */
lv_object_kind lv_kind_of_key(const lv_remote *store, lv_str path);
