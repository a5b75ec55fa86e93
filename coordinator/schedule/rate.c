#include "coordinator/schedule/rate.h"

#include <math.h>

enum {
    REQUESTS_PER_SECOND = 10, /* at least, when paced: batches shrink so that feedback keeps coming */
    WINDOW_MS = 1000,
    SHORTEST_WINDOW_MS = 250,
    BURST_ECHO_MS = 2000,
    ENOUGH_REPLIES = 8,
    MEMORY_SECONDS = 3,
    SLOWEST = 10,
};

static const double grow_below = 0.03, cut_above = 0.12, cut_at_once_above = 0.5, trust_in_past = 0.85;
static const double first_growth = 0.04, growth_from_a_guess = 0.25;

lv_rate lv_rate_new(int64_t keys_per_second)
{
    return (lv_rate){.keys_per_second = keys_per_second > 0 ? (double)keys_per_second : INFINITY,
                     .growth = first_growth};
}

lv_rate lv_rate_new_part(const lv_rate *whole, size_t parts)
{
    return (lv_rate){.keys_per_second = fmax(whole->keys_per_second / (double)parts, SLOWEST),
                     .growth = growth_from_a_guess};
}

size_t lv_rate_allowance(lv_rate *rate, size_t batch, int64_t now_ms)
{
    if (isinf(rate->keys_per_second))
        return batch;
    double step = rate->keys_per_second / REQUESTS_PER_SECOND;
    double keys = fmax(1, fmin((double)batch, floor(step)));
    double earned = rate->keys_per_second * (double)(now_ms - rate->refilled_ms) / 1000;
    rate->tokens = fmin(rate->tokens + earned, keys + step / 2);
    rate->refilled_ms = now_ms;
    return rate->tokens >= keys ? (size_t)keys : 0;
}

int64_t lv_rate_note_sent(lv_rate *rate, size_t keys, int64_t now_ms)
{
    if (rate->window.sent == 0 && rate->window.replies == 0)
        rate->window.start_ms = now_ms;
    rate->window.sent += (int64_t)keys;
    if (!isinf(rate->keys_per_second))
        rate->tokens -= (double)keys;
    return rate->generation;
}

static void adjust(lv_rate *rate, double throttled_share, int64_t now_ms)
{
    double seconds = fmax((double)(now_ms - rate->window.start_ms), SHORTEST_WINDOW_MS) / 1000;
    double offered = fmin((double)rate->window.sent / seconds, rate->keys_per_second);
    if (!isinf(rate->keys_per_second))
        rate->lately_accepted += ((double)rate->window.accepted / seconds - rate->lately_accepted) *
                                 fmin(seconds / MEMORY_SECONDS, 1);
    if (throttled_share > cut_above) {
        /* With no limit yet, the requests left in one burst, so only the accepted ones measure the quota. */
        double accepted = isinf(rate->keys_per_second) && rate->window.accepted > 0
                              ? (double)rate->window.accepted / seconds
                              : offered * fmax(1 - throttled_share, 0.1);
        /* A cut so soon after the burst says more about the burst than about the quota. */
        if (isinf(rate->keys_per_second))
            rate->burst = rate->window;
        else if (now_ms - rate->burst.start_ms > BURST_ECHO_MS)
            rate->burst = (lv_rate_window){0};
        rate->growth = rate->burst.replies ? growth_from_a_guess : first_growth;
        /* Just after an overshoot the store's allowance is spent, so one window understates its quota. */
        accepted = fmax(accepted, fmin(rate->lately_accepted, offered) * trust_in_past);
        rate->keys_per_second = fmax(accepted, SLOWEST);
        rate->tokens = 0;
        rate->refilled_ms = now_ms;
        rate->generation++;
    } else if (throttled_share > grow_below) {
        rate->growth = first_growth;
    } else if (offered >= rate->keys_per_second * 0.8) {
        rate->keys_per_second *= 1 + rate->growth;
        rate->growth = fmin(rate->growth * 2, 1);
    }
}

/* The first cut rests on the first few replies to a burst. The others show how much of it the store took,
 * which must be remembered: the burst has spent the store's allowance, so the next requests are throttled
 * too. */
static void finish_measuring_burst(lv_rate *rate, size_t accepted, int64_t now_ms)
{
    rate->burst.accepted += (int64_t)accepted;
    double seconds = fmax((double)(now_ms - rate->burst.start_ms), WINDOW_MS) / 1000;
    rate->lately_accepted = (double)rate->burst.accepted / seconds;
    rate->keys_per_second = fmax(rate->keys_per_second, rate->lately_accepted);
}

void lv_rate_note_reply(lv_rate *rate, int64_t generation, size_t accepted, size_t throttled, int64_t now_ms)
{
    if (generation == 0 && rate->burst.replies)
        finish_measuring_burst(rate, accepted, now_ms);
    if (generation != rate->generation || accepted + throttled == 0)
        return;
    rate->window.accepted += (int64_t)accepted;
    rate->window.throttled += (int64_t)throttled;
    double share = (double)rate->window.throttled / (double)(rate->window.accepted + rate->window.throttled);
    int64_t window_ms = share <= cut_at_once_above     ? WINDOW_MS
                        : isinf(rate->keys_per_second) ? 0
                                                       : SHORTEST_WINDOW_MS;
    if (++rate->window.replies < ENOUGH_REPLIES || now_ms - rate->window.start_ms < window_ms)
        return;
    adjust(rate, share, now_ms);
    rate->window = (lv_rate_window){.start_ms = now_ms};
}
