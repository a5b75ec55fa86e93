/* What the stores behind HTTP share. A request becomes a job, which takes one or more steps, each one HTTP
 * call. This layer signs, retries, renews credentials and reports; a dialect writes and reads the calls. */
#pragma once

#include "core/base/arena.h"
#include "core/store.h"
#include "storage/auth/keyring.h"
#include "storage/http/retry.h"

#include <json.h>

typedef struct lv_remote_job lv_remote_job;
typedef struct lv_remote lv_remote;

typedef enum lv_blame {
    LV_BLAME_OBJECT,     /* another object might fare better */
    LV_BLAME_STORE,      /* none would: no such bucket, say */
    LV_BLAME_CREDENTIAL, /* it is not accepted; a renewed one might be */
    LV_BLAME_ADDRESS,    /* the dialect has corrected it; send again */
} lv_blame;

/* Why a step failed. */
typedef struct lv_refusal {
    lv_code code;
    lv_blame blame;
    char name[64]; /* the store's own code, if it gave one */
    char text[512];
} lv_refusal;

typedef struct lv_step {
    const char *permission; /* that the call needs, in the cloud's words */
    /* Fills in job->call.request, and any options. Runs before every attempt. */
    void (*build)(lv_remote_job *job);
    /* If set, takes the body of a successful reply as it arrives. False means that it is malformed. */
    bool (*consume)(lv_remote_job *job, lv_str bytes);
    /* Reads a successful reply, and may set job->next. False with job->refusal set. May be NULL. */
    bool (*read)(lv_remote_job *job);
    /* Whether job->refusal is no failure here; it may then set job->next. May be NULL. */
    bool (*tolerate)(lv_remote_job *job);
    const char *version_permission; /* if the call needs another one when it is about versions */
} lv_step;

typedef struct lv_dialect {
    /* NULL where the store cannot do that. LV_OP_DELETE is for one object. */
    const lv_step *first_steps[LV_OP_COUNT];
    const lv_step *delete_batch;
    /* Whether a batch can name this object; if not, it is deleted on its own. May be NULL. */
    bool (*can_batch)(const lv_remote *store, const lv_object *object);
    /* Whether the store would take a call on this path for one on another. May be NULL. */
    bool (*is_alias)(lv_str path);
    void (*authorise)(lv_remote_job *job, lv_http_request *request);
    /* Refines a refusal that so far holds only what the status suggests. */
    void (*explain)(lv_remote_job *job, const lv_http_reply *reply, lv_refusal *refusal);
    lv_afterlife (*afterlife)(lv_store *store);
    /* Frees what the dialect added to the store. May be NULL. */
    void (*release)(lv_remote *store);
} lv_dialect;

/* The first member of each dialect's store. */
struct lv_remote {
    lv_store base;
    lv_store_ops ops;
    const lv_dialect *dialect;
    lv_http *http;
    lv_keyring *keyring;
    bool owns_keyring;
    lv_arena arena;
    lv_str root; /* the prefix of every key: empty, or ending in a slash */
    bool reached, takes_no_batches;
    int64_t clock_offset_ms; /* to add to the local time in signatures */
    lv_buf scratch;
};

static inline bool lv_remote_is_alias(const lv_remote *store, lv_str path)
{
    return store->dialect->is_alias && store->dialect->is_alias(path);
}

/* What a dialect is given to open a store. */
typedef struct lv_remote_opening {
    lv_str url;
    json_object *settings; /* may be NULL */
    lv_http *http;
    lv_keyring *keyring; /* the environment's credentials for this cloud */
} lv_remote_opening;

enum { LV_JOB_CHILDREN = 8 };

typedef struct lv_indexed_object {
    size_t index;
    lv_object object;
} lv_indexed_object;

struct lv_remote_job {
    lv_http_call call;
    lv_remote *store;
    lv_request *request;
    const lv_credential *credential; /* while a step is built and authorised */
    lv_object object;                /* of a job on one object; for a read or a write, just its path */
    const lv_step *step, *next;
    const lv_step *cleanup; /* if set, taken when the job fails, for whatever it is worth */
    lv_refusal refusal;
    lv_buf body;
    void *state; /* the dialect's own */
    void (*release_state)(void *state);

    /* The rest is private. */
    bool on_one_object, cleaning_up;
    size_t index;
    lv_retry retry;
    int corrections;
    unsigned edition;
    int64_t signed_offset_ms;
    LV_ARRAY(lv_indexed_object) alone;
    lv_remote_job *parent, *children[LV_JOB_CHILDREN];
};

/* Sets up the zeroed store, allocated by malloc, whose URL is `base_url` followed by `path`. Takes over
 * `fixed`, if it is not NULL, in place of the environment's credentials. Destroy it even on failure. */
LV_MUST_USE bool lv_remote_init(lv_remote *store, const lv_dialect *dialect, const lv_remote_opening *opening,
                                lv_str base_url, lv_str path, lv_credential *fixed, lv_error *err);
/* The store if `ok`; otherwise destroys it and gives NULL. */
lv_store *lv_remote_opened(lv_remote *store, bool ok);
/* Checks the name of a bucket, container or account. `form` shows how the URL should read. */
LV_MUST_USE bool lv_remote_check_bucket(lv_str name, const char *form, lv_error *err);
/* Checks an endpoint from the settings, and trims its slashes. `allow_http` is that setting's text. */
LV_MUST_USE bool lv_remote_check_endpoint(lv_str *endpoint, lv_str allow_http, lv_error *err);
/* Takes `step` for no object, blocking. The step finds `state` in the job. */
LV_MUST_USE bool lv_remote_ask(lv_remote *store, const lv_step *step, void *state, lv_error *err);

/* The same for a step that fills in an lv_afterlife. Only a note depends on it, so it gives up early. */
lv_afterlife lv_remote_ask_afterlife(lv_store *store, const lv_step *step);

/* Starts the job of a request; a NULL step is its dialect's usual one. */
void lv_remote_job_submit(lv_remote *store, lv_request *request, const lv_step *step, void *state);
void lv_remote_job_destroy(lv_remote_job *job);

/* For steps. */
LV_PRINTF(3, 4) bool lv_remote_job_refuse(lv_remote_job *job, lv_code code, const char *format, ...);
/* The refusal that a reply, or one part of a batch's reply, amounts to. */
lv_refusal lv_remote_job_explain(lv_remote_job *job, const lv_http_reply *reply);
void lv_remote_job_describe(const lv_remote_job *job, lv_refusal *refusal, lv_str name, lv_str message);
/* Appends the escaped key of a path; `also_plain` is as for lv_percent_encode. */
void lv_remote_job_add_key(const lv_remote_job *job, lv_buf *url, lv_str path, const char *also_plain);
/* The key of a path; valid until the store's scratch buffer is next used. */
lv_str lv_remote_job_key(lv_remote_job *job, lv_str path);
int64_t lv_remote_job_signing_time(const lv_remote_job *job);
/* Allocates zeroed state that goes with the job, unless it has some already. */
void *lv_remote_job_state(lv_remote_job *job, size_t size, void (*release)(void *state));

/* Walks the objects of a request that its batch call carries. Zero is the start. */
typedef struct lv_batch_cursor {
    lv_indexed_object at;
    size_t offset, taken;
} lv_batch_cursor;

bool lv_batch_next(const lv_remote_job *job, lv_batch_cursor *cursor);
/* Records that the batch did not delete this object. Call it only once the whole reply is known good. */
void lv_batch_fail(lv_remote_job *job, const lv_indexed_object *object, const lv_refusal *refusal);
/* Has the object deleted by a call of its own, once the batch has ended. */
void lv_batch_defer(lv_remote_job *job, const lv_indexed_object *object);
