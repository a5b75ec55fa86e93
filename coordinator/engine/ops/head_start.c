#include "coordinator/engine/ops/head_start.h"

#include "coordinator/engine/table_jobs.h"
#include "coordinator/schedule/listing_job.h"
#include "core/table/io/list.h"

/* Beyond this the listing pauses, so that temporary space does not follow the size of the table. */
enum { MOST_KEPT_BYTES = 128 << 20, BYTES_BESIDE_PATH = 24 };

/* While the job runs, all of this is under the pool's lock. */
struct lv_head_start {
    lv_operation *operation;
    lv_pool *pool;
    lv_job *job; /* NULL until the mark has shown the table to be large */
    lv_spool kept;
    size_t kept_bytes;
    const lv_listing *judge; /* once it is set, nothing is kept */
};

lv_head_start *lv_head_start_new(lv_operation *operation)
{
    lv_pool *pool = lv_session_pool(operation->session);
    /* Only the mark yields the witness by which a worker elsewhere proves that it sees this table. */
    if (lv_pool_takes_remote_workers(pool))
        return NULL;
    lv_head_start *self = LV_NEW(lv_head_start);
    *self = (lv_head_start){.operation = operation, .pool = pool, .kept.host = operation->host};
    return self;
}

void lv_head_start_destroy(lv_head_start **head_start)
{
    lv_head_start *self = *head_start;
    if (!self)
        return;
    if (self->job)
        lv_pool_withdraw(self->pool, self->job);
    lv_job_destroy(&self->job);
    lv_spool_release(&self->kept);
    free(self);
    *head_start = NULL;
}

static void take_object(void *context, const lv_object *object)
{
    lv_head_start *self = context;
    if (self->judge) {
        self->judge->visit(self->judge->context, object);
        return;
    }
    lv_spool_add(&self->kept, &(lv_entry){.object = *object});
    self->kept_bytes += object->path.size + BYTES_BESIDE_PATH;
    self->job->paused = self->kept_bytes > MOST_KEPT_BYTES;
}

static void foresee_object(void *context, const lv_object *object)
{
    const lv_listing *judge = ((const lv_head_start *)context)->judge;
    if (judge)
        judge->foresee(judge->context, object);
}

/* A listing by prefixes is laid out once, so it has to wait for all the samples. */
static bool can_list_early(const lv_store *store)
{
    return store->traits.start_key || !lv_lister_uses_samples(store->traits);
}

void lv_head_start_preview(void *head_start, const lv_listing *so_far)
{
    lv_head_start *self = head_start;
    if (self->job) {
        lv_pool_lock(self->pool);
        lv_listing_job_resample(self->job, so_far);
        lv_pool_unlock(self->pool);
        return;
    }
    lv_store *store = self->operation->table->roots[0].store;
    lv_error ignored; /* the listing that follows the mark reports it */
    if (!lv_list_calibrate(store, so_far->prefix, &ignored) || !can_list_early(store))
        return;
    lv_listing listing = *so_far;
    listing.visit = take_object;
    listing.foresee = foresee_object;
    listing.context = self;
    self->job = lv_listing_job_new(store->traits, &listing);
    lv_workers_start(self->operation, 0, self->job);
}

bool lv_head_start_is_usable(const lv_head_start *self, const lv_planner *planner)
{
    if (!self || !self->job || lv_planner_started_again(planner))
        return false;
    /* The store may have shown since then that it does not list in order. */
    if (!can_list_early(self->operation->table->roots[0].store))
        return false;
    lv_pool_lock(self->pool);
    /* Credentials can run out during a long mark, say. A listing afresh may then do better. */
    bool has_failed = self->job->error.code != LV_OK || self->kept.error.code != LV_OK;
    lv_pool_unlock(self->pool);
    return !has_failed;
}

static bool hand_over(const lv_spool *kept, const lv_listing *listing, lv_error *err)
{
    lv_spool_reader reader = {.spool = kept};
    lv_str unforeseen = {0};
    for (lv_entry entry, later; lv_spool_next(&reader, &entry);) {
        /* The judge hears of entries a little early, as it does from a lister. */
        int steps = unforeseen.size ? 1 : LV_FORESIGHT;
        unforeseen = unforeseen.size ? unforeseen : reader.rest;
        while (steps-- && lv_entry_unpack(&unforeseen, &later))
            listing->foresee(listing->context, &later.object);
        listing->visit(listing->context, &entry.object);
    }
    return lv_spool_reader_finish(&reader, err);
}

static lv_spool take_kept(lv_head_start *self)
{
    lv_spool kept = self->kept;
    self->kept = (lv_spool){.host = kept.host};
    self->kept_bytes = 0;
    self->job->paused = false;
    return kept;
}

bool lv_head_start_finish(lv_head_start *self, const lv_listing *listing, lv_error *err)
{
    /* The bulk is judged without the lock, so that the workers go on meanwhile. */
    lv_pool_lock(self->pool);
    lv_listing_job_resample(self->job, listing);
    lv_spool bulk = take_kept(self);
    lv_pool_unlock(self->pool);
    bool ok = hand_over(&bulk, listing, err);
    lv_spool_release(&bulk);
    if (!ok)
        return false;

    lv_pool_lock(self->pool);
    lv_spool rest = take_kept(self);
    ok = hand_over(&rest, listing, err);
    self->judge = ok ? listing : NULL;
    lv_pool_unlock(self->pool);
    lv_spool_release(&rest);
    return ok && lv_workers_await(self->operation, 0, self->job, err);
}
