/* What core/ needs from the world. The programs hand in the real thing, and tests a simulation.
 * A host, and the stores that it opens, belong to one thread. */
#pragma once

#include "core/table/store.h"

typedef struct lv_host lv_host;
typedef struct lv_thread lv_thread;
typedef void (*lv_thread_work)(lv_host *own_host, void *context);

struct lv_host {
    int64_t (*now_ms)(lv_host *host);
    int64_t (*monotonic_ms)(lv_host *host); /* the clock of leases */
    void (*sleep_ms)(lv_host *host, int64_t ms);
    /* How long to go on with what keeps failing. */
    int64_t (*patience_ms)(lv_host *host);
    /* False, with LV_STOPPED and the cause, once a stop has been asked for. */
    bool (*check_stop)(lv_host *host, lv_error *err);
    void (*random)(lv_host *host, void *bytes, size_t size);
    /* `settings` is empty, or a JSON object of what a catalog vended for this location. The caller
     * destroys the store. */
    lv_store *(*open_store)(lv_host *host, lv_str url, lv_str settings, lv_error *err);
    /* The only way in which core/ deletes: one file or empty directory that no version can need, such as the
     * metadata of a commit that lost. It blocks, and no fence protects it. */
    bool (*discard)(lv_store *store, const lv_object *object, lv_error *err);
    /* A descriptor of a new file with no name, or -1. Any thread may ask. */
    int (*temporary_file)(lv_host *host, lv_error *err);
    /* One line for the user, with no "warning:" and no newline. */
    void (*warn)(lv_host *host, const char *message);
    /* Does the work in another thread, with a host of its own. Each must be joined, once. */
    lv_thread *(*start_thread)(lv_host *host, lv_thread_work work, void *context);
    void (*join_thread)(lv_thread *thread);

    size_t cores;     /* that work which needs no host may spread over */
    bool sole_writer; /* the user vouches that nothing else commits meanwhile; see commit_guard.h */
};

LV_PRINTF(2, 3) void lv_warn(lv_host *host, const char *format, ...);
/* lv_host.discard, for a file. */
LV_MUST_USE bool lv_discard_file(lv_host *host, lv_store *store, lv_str path, lv_error *err);
uint64_t lv_random_u64(lv_host *host);
