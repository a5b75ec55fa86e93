/* One curl multi handle, with its connections and timers. Private to the engine. */
#pragma once

#include "storage/http/transfer.h"

typedef struct lv_lane lv_lane;

typedef struct lv_lane_hooks {
    /* Runs before curl may send anything. */
    void (*before_sending)(lv_lane *lane);
    /* The transfer is still in the lane, and its call records how it ended. */
    void (*ended)(lv_lane *lane, lv_transfer *transfer);
} lv_lane_hooks;

struct lv_lane {
    const lv_lane_hooks *hooks;
    CURLM *multi;
    int epoll;      /* readable when lv_lane_run_sockets has work */
    int64_t due_ms; /* when lv_lane_run_timers has, or LV_LANE_NEVER */
};

#define LV_LANE_NEVER INT64_MAX

/* False, with errno, if there is no descriptor for it. */
LV_MUST_USE bool lv_lane_open(lv_lane *lane, const lv_lane_hooks *hooks, size_t most_connections);
void lv_lane_close(lv_lane *lane);

void lv_lane_add(lv_lane *lane, lv_transfer *transfer);
void lv_lane_remove(lv_lane *lane, lv_transfer *transfer);
/* Neither blocks. */
void lv_lane_run_timers(lv_lane *lane);
void lv_lane_run_sockets(lv_lane *lane);

/* As poll takes it. */
int lv_lane_wait_ms(int64_t due_ms);
