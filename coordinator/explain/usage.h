/* Where a table's bytes are, and what they cost. */
#pragma once

#include "coordinator/run/run.h"
#include "core/lifecycle/prices.h"

/* The verdicts in groups. Every listed file is in exactly one. */
typedef enum lv_share {
    LV_SHARE_LIVE,
    LV_SHARE_TIME_TRAVEL,
    LV_SHARE_RECLAIMABLE,
    LV_SHARE_ORPHANED,
    LV_SHARE_METADATA,
    LV_SHARE_OTHER,
    LV_SHARE_COUNT,
} lv_share;

enum { LV_AGE_COUNT = 6, LV_RETENTION_COUNT = 3, LV_WORST_COUNT = 10 };

typedef struct lv_caption {
    const char *name, *label; /* for programs and for people */
    int days;                 /* of a retention, or where an age ends; 0 for none */
} lv_caption;

extern const lv_caption lv_shares[LV_SHARE_COUNT], lv_ages[LV_AGE_COUNT], lv_retentions[LV_RETENTION_COUNT];

typedef struct lv_holding {
    lv_amount amount;
    double monthly_cost;
    int64_t unpriced_files; /* on a disk, or in a class that the prices lack */
} lv_holding;

/* Of one table, or the sum of several. */
typedef struct lv_usage_figures {
    lv_holding total, by_share[LV_SHARE_COUNT];
    lv_holding archived; /* counted in their shares too */
    lv_holding garbage, garbage_by_age[LV_AGE_COUNT];
    lv_holding freed_by[LV_RETENTION_COUNT];
} lv_usage_figures;

typedef struct lv_offender {
    char *name;
    lv_holding garbage;
} lv_offender;

/* Those with the most garbage, worst first. */
typedef struct lv_worst {
    lv_offender items[LV_WORST_COUNT];
    size_t count;
} lv_worst;

/* Zero is empty. */
typedef struct lv_usage {
    lv_usage_figures figures;
    lv_worst partitions;
} lv_usage;

/* Plans the run, which must be open, and then once more for each retention. `request` is the run's own, and
 * is changed. `first_plan` is called while the run still shows the first. */
LV_MUST_USE bool lv_usage_measure(lv_usage *usage, lv_run *run, lv_run_request *request,
                                  const lv_prices *prices,
                                  void (*first_plan)(const lv_run *run, void *context), void *context,
                                  lv_error *err);

void lv_usage_figures_add(lv_usage_figures *total, const lv_usage_figures *more);
/* Copies the name if it ranks. */
void lv_worst_offer(lv_worst *worst, lv_str name, lv_holding garbage);
void lv_worst_release(lv_worst *worst);

/* Whether any of its files has a price. */
bool lv_holding_is_priced(const lv_holding *holding);
/* Dollars a month, or "-". */
lv_text lv_holding_cost_text(const lv_holding *holding);
