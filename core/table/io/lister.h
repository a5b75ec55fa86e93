/* Divides one listing into pages that can be fetched side by side, and puts their objects together so that
 * each is visited once. It does no I/O. Key ranges are used where the store has a start key; prefixes or
 * directories where it has not. The parts always cover everything: samples only place the cuts. */
#pragma once

#include "core/table/store.h"

/* The object is borrowed. */
typedef void (*lv_object_visitor)(void *context, const lv_object *object);

enum { LV_FORESIGHT = 8 }; /* how many objects lv_listing.foresee is ahead */

typedef struct lv_listing {
    lv_str prefix;
    lv_str after, until; /* hints: keys outside (after, until] may be left out; empty is unbounded */
    bool one_level;      /* nothing below the prefix's own directory */
    bool versions, thaw_state;
    const lv_str *samples; /* paths drawn evenly from the files expected; copied */
    size_t sample_count;
    int64_t expected_files;
    bool more_samples_to_come; /* by lv_lister_resample */
    lv_object_visitor visit;
    lv_object_visitor
        foresee; /* sees objects a little before they may be visited, to prefetch; may be NULL */
    void *context;
} lv_listing;

typedef struct lv_lister lv_lister;
typedef struct lv_range lv_range;

/* Whether samples make any difference to a listing of such a store. */
bool lv_lister_uses_samples(lv_store_traits traits);

lv_lister *lv_lister_new(lv_store_traits traits, const lv_listing *listing);
/* Cuts the key ranges that remain at the listing's samples, which replace the earlier ones. */
void lv_lister_resample(lv_lister *lister, const lv_listing *listing);
/* Also frees the ranges that are out. */
void lv_lister_destroy(lv_lister **lister);

/* A range whose next page is wanted, or NULL if all that remain are out. */
lv_range *lv_lister_take(lv_lister *lister);
/* Sets the request's op, path and list options, which borrow from the range. */
void lv_lister_describe(const lv_lister *lister, const lv_range *range, lv_request *request);
/* Takes the range back with its page. While fewer than `slots` ranges remain, long ones are split. After a
 * failure the listing is incomplete. */
LV_MUST_USE bool lv_lister_accept(lv_lister *lister, lv_range *range, lv_str page, lv_str next_token,
                                  size_t slots, lv_error *err);
bool lv_lister_done(const lv_lister *lister);
int64_t lv_lister_visited(const lv_lister *lister);
