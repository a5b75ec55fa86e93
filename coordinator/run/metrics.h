/* A command's figures in Prometheus's text format, one series a table. Zero is empty. */
#pragma once

#include "core/base/json.h"

#include <stdio.h>

enum { LV_METRIC_COUNT = 11 };

typedef struct lv_metrics {
    lv_buf samples[LV_METRIC_COUNT]; /* the format wants each metric's lines together */
} lv_metrics;

/* `report` is a table's JSON. */
void lv_metrics_add(lv_metrics *metrics, json_object *report, int64_t now_ms);
void lv_metrics_write(const lv_metrics *metrics, FILE *stream);
void lv_metrics_release(lv_metrics *metrics);
