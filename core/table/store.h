/* The object-store interface that storage/ implements. A store is one directory or key prefix, and all
 * paths are relative to it. Requests are asynchronous: submit any number, then wait until `done` is set.
 * A store and its requests belong to one thread. */
#pragma once

#include "core/base/error.h"
#include "core/base/temporary_file.h"
#include "core/table/object.h"

#include <stdatomic.h>

/* The numbers travel between processes: add new ones at the end. */
typedef enum lv_op {
    LV_OP_READ,  /* path, offset, length -> data (short only at the end of the object), modified_ms */
    LV_OP_WRITE, /* path, body or body_file, only_if_absent; atomic */
    LV_OP_LIST,  /* path as the prefix, `list` -> one page of packed objects in data, next_token */

    /* These act on the packed objects in `body`, at most lv_store_batch_limit of them. If the request
     * succeeds, every object that is not in `failures` was done. */
    LV_OP_STAT,             /* -> the packed object in data; an absent one fails with LV_NOT_FOUND */
    LV_OP_DELETE,           /* an absent object counts as deleted */
    LV_OP_REMOVE_DIRECTORY, /* never recursive; one that is not empty fails with LV_CONFLICT */
    LV_OP_SET_CLASS,        /* `tier`; in place, keeping contents, metadata and encryption */
    LV_OP_THAW,             /* `tier`; a thaw that is already under way counts as done */
    LV_OP_TRASH,            /* a delete that moves files into `path`, a folder of core/table/trash.h */
    /* Makes a kept copy current, or removes a delete marker. Where a file exists it stays, and counts as
       done. */
    LV_OP_UNDELETE,
    LV_OP_COUNT,
} lv_op;

/* Whether the operation changes a store, and so needs a witness and a lease. */
bool lv_op_changes_store(lv_op op);

typedef struct lv_list_options {
    lv_str after;    /* only keys above this one; needs traits.start_key */
    lv_str token;    /* next_token of the previous page of the same listing, from any process */
    char delimiter;  /* 0 lists recursively; else keys are grouped at the first one after the prefix */
    int max_keys;    /* a hint; 0 asks for a full page */
    bool versions;   /* also old versions, delete markers and soft-deleted objects */
    bool thaw_state; /* also `thaw`, where the store lists it only on request */
    bool in_parts;   /* the page may hold LV_OBJECT_PART in place of objects */
} lv_list_options;

typedef struct lv_tier_options {
    lv_str storage_class;
    int thaw_days;
    bool bulk;
} lv_tier_options;

typedef struct lv_request {
    /* Set by the caller. Views must stay valid until the request is done or cancelled. */
    lv_op op;
    lv_str path;
    int64_t offset, length; /* a length of 0 reads the whole object */
    lv_str body;
    const lv_temporary_file *body_file; /* may be NULL */
    bool only_if_absent; /* fails with LV_CONFLICT, or with LV_UNKNOWN_OUTCOME; never retried blindly */
    bool may_land_late; /* a small write that does no harm after a later one, so it is repeated like a read */
    lv_list_options list;
    lv_tier_options tier;
    /* Hand LV_TRANSIENT and LV_THROTTLED back instead of retrying. Workers set it: the coordinator owns
     * their retries, so that it can pace them and leave out files that a commit has named since. */
    bool single_attempt;
    /* If not 0: no byte is sent and no file touched once the monotonic clock (CLOCK_BOOTTIME) has reached
     * this, however the time passed. The request, or its remaining objects, fail with LV_LEASE_EXPIRED. */
    int64_t send_before_ms;

    /* Set by the store. */
    bool done;
    lv_error error; /* LV_OK on success; otherwise it names the object's URL and the cause */
    lv_buf data;
    lv_buf next_token; /* empty on the last page and only there; a page with a token may have no objects */
    lv_buf failures;   /* see lv_failure_pack */
    int64_t modified_ms;
    void *pending; /* the store's own */
} lv_request;

/* One object of a batch that failed. Indexes count from 0, and each appears once, in any order. */
typedef struct lv_failure {
    size_t index;
    lv_code code;
    lv_str cause;
} lv_failure;

void lv_failure_pack(lv_buf *out, lv_failure failure);
LV_MUST_USE bool lv_failure_unpack(lv_str *packed, lv_failure *failure);

typedef struct lv_store_traits {
    bool start_key;   /* recursive listings are sorted and honour list.after */
    bool slash_first; /* that order puts '/' below every other byte */
    bool recursive;   /* lists without a delimiter; if not, only with '/' and a prefix that ends in it */
    bool recursive_in_parts; /* or else without one too, given list.in_parts */
    bool any_delimiter;      /* takes a delimiter other than '/' */
    bool directories;        /* has real ones; a listing by '/' reports them in place of prefixes */
    bool tiers;              /* has storage classes */
    bool versions;           /* can list old versions */
    bool synchronous; /* does the work in the calling thread, so many requests in flight gain nothing */
    int page_size;    /* keys in a full listing page */
    int delete_batch; /* keys in one delete request, at most */
    bool undeletes_in_batches; /* of the same size */
} lv_store_traits;

/* Whether deleted bytes stay, and stay billed. */
typedef struct lv_recovery_settings {
    bool known; /* false if the store would not say */
    bool versioning;
    int soft_delete_days; /* 0 if off */
} lv_recovery_settings;

/* How long a store is sure to keep what is deleted now, by its present settings. */
typedef struct lv_keeping {
    int64_t ms;
    char limit[160];    /* the setting that decides that */
    const char *remedy; /* static: a sentence without its full stop */
} lv_keeping;

/* Takes a setting into account, if it is the strictest so far. */
LV_PRINTF(3, 4) void lv_keeping_limit(lv_keeping *keeping, int64_t ms, const char *format, ...);
/* Whether some key starts with both. */
bool lv_prefixes_overlap(lv_str a, lv_str b);

/* What a store does with only_if_absent; see core/table/commit_guard.h. */
typedef enum lv_create_support {
    LV_CREATE_HONOURED,
    LV_CREATE_UNPROVEN, /* some stores that speak its protocol do not honour it */
    LV_CREATE_IGNORED,  /* the write replaces what is there */
    LV_CREATE_REJECTED, /* the write fails, whether or not the object exists */
    LV_CREATE_WAIVED,   /* one of those two, with no other writer: the condition is no longer sent */
} lv_create_support;

/* Where the store has turned out to differ from the service that it imitates. Each is worked around. */
typedef struct lv_store_quirks {
    bool no_batches;
    bool silent_quiet_deletes; /* a batch's reply is empty unless it is asked to name every key */
    bool first_listing_api;
    bool unsorted;
    bool sorts_by_folder; /* which is not the order of whole keys */
    bool no_version_listing;
} lv_store_quirks;

typedef struct lv_store lv_store;

typedef struct lv_store_ops {
    /* Queues the request, however many are queued. It may already be done on return. */
    void (*submit)(lv_store *store, lv_request *request);
    /* Moves requests on, blocking until one is done or a short time has passed. */
    void (*advance)(lv_store *store);
    /* Forgets a request that is not done. */
    void (*cancel)(lv_store *store, lv_request *request);
    /* Blocks. May be NULL where deleted means gone. */
    lv_recovery_settings (*recovery_settings)(lv_store *store);
    void (*destroy)(lv_store *store);
    /* Trades credentials with a store that was opened on the same URL. May be NULL where there are none. */
    void (*swap_credentials)(lv_store *store, lv_store *other);
} lv_store_ops;

/* Replaces a store's credentials, and its settings, when their time has come. It may block. */
typedef struct lv_renewer lv_renewer;
struct lv_renewer {
    void (*renew_if_due)(lv_renewer *renewer, lv_store *store);
};

/* What few stores have. Each blocks, and may be NULL. */
typedef struct lv_store_extras {
    /* See lv_list_calibrate. It may perform `probe`, a listing, which the caller releases. */
    bool (*calibrate)(lv_store *store, lv_request *probe, lv_error *err);
    /* For a store whose listings leave its real directories out: appends them all, packed. */
    bool (*list_directories)(lv_store *store, lv_buf *packed, lv_error *err);
    /* Whether the bucket chooses each object's class itself. False if it will not say. */
    bool (*chooses_classes)(lv_store *store);
    bool (*keeps_deleted)(lv_store *store, lv_keeping *keeping, lv_error *err);
} lv_store_extras;

struct lv_store {
    const lv_store_ops *ops;
    lv_store_extras extras;
    /* Canonical, with no trailing slash and no secret; a real absolute path on a local disk. Opening it
     * again, in any process, gives the same store. */
    lv_str url;
    lv_store_traits traits;
    lv_store_quirks quirks;
    lv_create_support creates;
    /* Its user decides how to list, and so must not be misled about the order. A worker is told how. */
    bool plans_listings;
    /* How far the local clock is certainly ahead of the store's, by its latest reply; never negative. */
    int64_t clock_lead_ms;
    int64_t clock_lag_ms; /* the same, for behind */
    /* May be NULL. While it points at true, new requests and waits for a read fail with LV_STOPPED. */
    const atomic_bool *stop;
    struct lv_read_cache *cache; /* borrowed; may be NULL. See core/table/io/read_cache.h. */
    /* Secret. What a catalog gave for it, and so what opens it elsewhere: see lv_host.open_store. */
    lv_buf settings;
    lv_renewer *renewer; /* borrowed; may be NULL */
};

void lv_store_destroy(lv_store **store);
/* Each request does this first. Call it where others, such as workers, use the store's settings. */
void lv_store_renew_if_due(lv_store *store);
size_t lv_store_batch_limit(const lv_store *store, lv_op op);
/* Clears the results of any earlier use, keeping their buffers, and submits. */
void lv_store_submit(lv_store *store, lv_request *request);
/* Blocks until the request is done. On failure, copies its error. */
LV_MUST_USE bool lv_store_wait(lv_store *store, lv_request *request, lv_error *err);
/* Cancels the request if it is in flight, and frees its results. A zeroed request is fine. */
void lv_request_release(lv_store *store, lv_request *request);

/* One request each, blocking. */
LV_MUST_USE bool lv_store_read(lv_store *store, lv_str path, lv_buf *contents, lv_error *err);
LV_MUST_USE bool lv_store_read_start(lv_store *store, lv_str path, int64_t most_bytes, lv_buf *contents,
                                     lv_error *err);
LV_MUST_USE bool lv_store_write(lv_store *store, lv_str path, lv_str contents, lv_error *err);
LV_MUST_USE bool lv_store_delete(lv_store *store, lv_str path, lv_error *err);
LV_MUST_USE bool lv_store_undelete(lv_store *store, const lv_object *copy, lv_error *err);
/* Gives the size, time and kind; the path is the one passed in. Absent is LV_NOT_FOUND. */
LV_MUST_USE bool lv_store_stat(lv_store *store, lv_str path, lv_object *object, lv_error *err);

/* The order of a sorted listing. */
int lv_key_compare(lv_str a, lv_str b, bool slash_first);
