/* How many reads may be in flight at once, and so how many connections they open. A connection costs a
 * handshake, which pays only while the thread has nothing to do but wait, and the server is not the limit. */
#pragma once

#include "storage/retry/stragglers.h"

#include <stddef.h>

enum { LV_FIRST_READ_LIMIT = 32 };

/* Zero is the first limit. */
typedef struct lv_read_limit {
    double added;
    double fastest_ms; /* the least that reads have usually taken since some began to wait; 0 if unknown */
} lv_read_limit;

size_t lv_read_limit_value(const lv_read_limit *limit);
/* The thread has slept that long while the limit held back reads, of the kind that `reads` has timed. */
void lv_read_limit_note_idle(lv_read_limit *limit, double idle_ms, bool over_tls, const lv_stragglers *reads);
/* No read is in flight. The next may be of another kind, or go to another server. */
void lv_read_limit_note_rest(lv_read_limit *limit);
