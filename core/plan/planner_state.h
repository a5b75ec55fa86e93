/* What the planner's source files share. */
#pragma once

#include "core/base/fingerprint.h"
#include "core/plan/directories.h"
#include "core/plan/keep_set.h"
#include "core/plan/planner.h"
#include "core/plan/sample.h"
#include "core/table/owners/owners.h"

/* See hadoop_checksums.c. Zero is empty. */
typedef struct lv_hadoop_checksums {
    lv_spool deferred;          /* old ones, of files that the table does not need */
    lv_fingerprint_set owners;  /* those files */
    lv_fingerprint_set present; /* listed files that may be among them */
    lv_buf owner;
} lv_hadoop_checksums;

typedef struct lv_arriving_mark {
    uint64_t key;
    lv_keep_entry entry;
} lv_arriving_mark;

struct lv_planner {
    lv_reference_sink sink;
    lv_table *table;
    const lv_policy *policy;
    lv_planner_options options;
    uint64_t seed;

    lv_keep_set needed;
    lv_arriving_mark arriving[16]; /* a ring of marks on their way into it, while their slots are fetched */
    size_t arrivals;
    lv_keep_set namesakes; /* base names of needed files that may be listed under another spelling */
    lv_sample sample;
    int64_t references; /* that the mark has reported */
    bool started_again;
    lv_spool released;            /* references that may free a file */
    lv_fingerprint_set freed;     /* by expiry, so that they go at any age */
    size_t freed_yet_named;       /* how many of those a later reference put in `needed` too */
    lv_fingerprint_set removals;  /* known to have expired; filled only where safety rule 7 needs it */
    lv_fingerprint_set planned;   /* with `only_planned`, all that may go */
    lv_fingerprint_set offered;   /* where the source may repeat itself */
    lv_fingerprint_set rewritten; /* offered again with a time after the cutoff */
    lv_fingerprint_set nested;    /* the folders and files of other owners */
    lv_fingerprint_set entered;   /* directories where there is no more need to look for one */
    bool only_planned, listed, from_inventory, from_plan, needs_outside_files;
    int listing_root;
    lv_owner format;
    lv_owner_clues clues;
    lv_arena arena;

    lv_spool candidates; /* deletable so far */
    lv_directories directories;
    lv_hadoop_checksums checksums;
    lv_plan result;
};

static inline uint64_t lv_planner_key(const lv_planner *planner, int root, lv_str path)
{
    return lv_fingerprint(path, planner->seed + (uint64_t)root);
}

static inline lv_wide_fingerprint lv_planner_wide_key(const lv_planner *planner, int root, lv_str path)
{
    return lv_fingerprint_wide(path, planner->seed + (uint64_t)root);
}

static inline bool lv_planner_has_listed(const lv_planner *planner, int root)
{
    return planner->listed && !planner->table->roots[root].unlisted;
}

void lv_planner_add_namesake(lv_planner *planner, const lv_reference *reference);
/* Records a verdict that will not change. */
void lv_planner_settle(lv_planner *planner, const lv_entry *entry);
bool lv_planner_in_scope(const lv_planner *planner, int root, lv_str path);
/* What the checks that need every candidate make of a deletable one. */
lv_verdict lv_planner_final_verdict(const lv_planner *planner, const lv_entry *entry);

/* other_owners.c */
/* Takes in what an object that the table does not name shows of other owners. */
void lv_planner_note_unnamed(lv_planner *planner, int root, const lv_object *object);
/* An Iceberg view needs only its metadata files, which look like a table's own old ones. */
LV_MUST_USE bool lv_planner_spare_views(lv_planner *planner, lv_error *err);

/* hearsay.c */
/* The directories above a file that the metadata names are not worth a request to look for another table. */
void lv_planner_note_own_directories(lv_planner *planner, int root, lv_str path);
/* Where there was no listing, adds to `nested` and `namesakes` what one would have shown. */
LV_MUST_USE bool lv_planner_check_without_listing(lv_planner *planner, lv_error *err);

/* seal.c */
/* Gives a deletable candidate its final verdict, and adds it to the plan if that stands. */
void lv_planner_decide(lv_planner *planner, const lv_entry *candidate);

/* hadoop_checksums.c */
/* True if the entry is a checksum whose verdict has to wait until every file has been seen. */
bool lv_planner_defer_checksum(lv_planner *planner, const lv_entry *entry);
/* Takes every file as it is settled. */
void lv_planner_note_present(lv_planner *planner, const lv_entry *entry);
LV_MUST_USE bool lv_planner_decide_checksums(lv_planner *planner, lv_error *err);
void lv_hadoop_checksums_release(lv_hadoop_checksums *checksums);
