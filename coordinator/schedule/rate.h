/* A rate of keys. Told of replies, it falls to what the store accepts when that throttles, and probes upwards
 * again. It aims just above the store's quota, where the store is kept busy and about one request in ten, at
 * most, is turned away. Told of none, it stays as it began. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct lv_rate_window {
    int64_t start_ms;
    int64_t sent, accepted, throttled; /* keys */
    int64_t replies;
} lv_rate_window;

typedef struct lv_rate {
    double keys_per_second; /* infinite if there is none */
    double tokens;
    int64_t refilled_ms;
    double growth;
    double lately_accepted; /* keys a second */
    int64_t generation;     /* replies to requests from before the last cut say nothing new */
    lv_rate_window window;
    lv_rate_window burst; /* the last with no limit, until a cut that is no echo of it */
} lv_rate;

/* 0 is no limit. */
lv_rate lv_rate_new(int64_t keys_per_second);
/* A new rate that starts at one of so many equal parts of `whole`. */
lv_rate lv_rate_new_part(const lv_rate *whole, size_t parts);
/* How many keys one request may carry now, up to `batch`; 0 means wait. */
size_t lv_rate_allowance(lv_rate *rate, size_t batch, int64_t now_ms);
/* Returns the generation to hand back with the reply. */
int64_t lv_rate_note_sent(lv_rate *rate, size_t keys, int64_t now_ms);
void lv_rate_note_reply(lv_rate *rate, int64_t generation, size_t accepted, size_t throttled, int64_t now_ms);
