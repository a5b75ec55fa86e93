/* Finds the files that snapshots reach. Each distinct manifest is read once, many at a time. */
#pragma once

#include "core/base/fingerprint.h"
#include "core/iceberg/read/manifest.h"
#include "core/iceberg/read/table.h"

typedef struct lv_iceberg_start {
    const lv_iceberg_snapshot *snapshot;
    lv_need need;
    lv_str origin;
} lv_iceberg_start;

/* The snapshots and manifests that earlier walks finished and found needed. Zero the set and draw a seed. */
typedef struct lv_iceberg_walked {
    lv_fingerprint_set set;
    uint64_t seed;
} lv_iceberg_walked;

bool lv_iceberg_was_walked(const lv_iceberg_walked *walked, const lv_iceberg_snapshot *snapshot);

/* `file` is borrowed. */
typedef void (*lv_iceberg_walk_visitor)(void *context, const lv_iceberg_start *start,
                                        const lv_iceberg_file *file);

/* Visits lists, manifests and their live entries. A manifest counts for the first start that reaches it, so
 * put the most needed first. Manifests in `walked` are left out, and a walk that succeeds adds to it; it may
 * be NULL. Fails with LV_NOT_FOUND if a file is absent, and with LV_REFUSED if one is damaged. */
LV_MUST_USE bool lv_iceberg_walk(lv_iceberg_table *table, const lv_iceberg_start *starts, size_t count,
                                 lv_iceberg_walked *walked, lv_iceberg_walk_visitor visit, void *context,
                                 lv_error *err);
/* The same, for a visitor that needs no file's `entry`. Large tables are then decoded on several threads. */
LV_MUST_USE bool lv_iceberg_walk_names(lv_iceberg_table *table, const lv_iceberg_start *starts, size_t count,
                                       lv_iceberg_walked *walked, lv_iceberg_walk_visitor visit,
                                       void *context, lv_error *err);
/* As lv_iceberg_walk, but a list or manifest that is absent or damaged is visited with its `problem`, and the
 * walk goes on. What it gives is then incomplete: never delete by it. */
LV_MUST_USE bool lv_iceberg_walk_past_damage(lv_iceberg_table *table, const lv_iceberg_start *starts,
                                             size_t count, lv_iceberg_walked *walked,
                                             lv_iceberg_walk_visitor visit, void *context, lv_error *err);
