/* A version's data files by partition, joined with what the store says of them. Paths wait in a spool, so
 * memory grows by 32 bytes a file. */
#pragma once

#include "core/lifecycle/prices.h"
#include "core/lifecycle/table.h"
#include "core/plan/sample.h"
#include "core/plan/spool.h"

typedef struct lv_partition {
    lv_str name; /* "day=2026-01-01/region=eu", followed by a NUL */
    lv_period period;
    lv_amount amount;
} lv_partition;

/* Set `table` and the two members after it; the rest starts as zero. */
typedef struct lv_census {
    lv_table *table;
    bool follows_files; /* if not, it only counts */
    lv_period range;    /* if dated, only the files of partitions that overlap it are followed */

    LV_ARRAY(lv_partition) partitions;
    lv_amount followed;
    lv_amount outside; /* not followed, since they lie outside the table's roots or its kind of store */
    bool saw_thaws;
    lv_sample sample;

    json_object *partition_numbers;
    lv_spool paths;
    LV_ARRAY(struct lv_file_state) states;
    LV_ARRAY(lv_str) class_names;
    bool sorted;
    uint64_t seed;
    lv_buf key;
    lv_arena arena;
} lv_census;

void lv_census_release(lv_census *census);
/* An lv_dated_file_visitor. Add every file before anything below. */
void lv_census_add(void *census, const lv_dated_file *file);
/* The numbers of the partitions, oldest first; release the array with free(). */
size_t *lv_census_order(const lv_census *census);

/* Takes what a listing or a STAT says of an object, which need not be one that is followed. */
void lv_census_note(lv_census *census, int root, const lv_object *object);
/* Forgets all that was noted. */
void lv_census_forget(lv_census *census);

typedef struct lv_census_file {
    lv_entry entry; /* with the class, the time and the thaw that were noted */
    size_t partition;
    bool found;
    bool offline; /* it is in an archive class, thawed or not */
} lv_census_file;

typedef void (*lv_census_visitor)(void *context, const lv_census_file *file);

/* Visits each followed file once. */
LV_MUST_USE bool lv_census_each(lv_census *census, lv_census_visitor visit, void *context, lv_error *err);

/* The family of the table's store, for core/lifecycle/prices.h. */
lv_str lv_table_family(const lv_table *table);
