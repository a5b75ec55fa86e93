#include "coordinator/pool/worker_set.h"

#include "coordinator/pool/local_workers.h"
#include "storage/system.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>

enum {
    MESSAGES_PER_TURN = 16,
    CHECK_MS = 100,
    LINGER_MS = 1000,
    BASIC_DESCRIPTORS = 48,
    RESTARTS = 3, /* of the local workers, when all have died */
};

struct lv_worker_set {
    lv_observer *observer;
    const char *program;
    lv_link *link;
    bool listening;
    lv_local_workers local;
    size_t local_count, restarts;
    int64_t next_check_ms;
    char local_endpoint[64];
};

static int64_t default_worker_count(void)
{
    int64_t count = (int64_t)lv_core_count() / 2;
    return LV_MIN(LV_MAX(count, 2), 8);
}

static bool listen_for_remote_workers(lv_worker_set *set, const lv_worker_options *options, lv_error *err)
{
    const char *key_file = options->key_file;
    lv_link *link = set->link;
    lv_buf endpoint = {0};
    lv_keys keys = {0};
    bool ok = lv_endpoint_check(options->listen, key_file != NULL, &endpoint, err) &&
              (!key_file || lv_keys_load(key_file, &keys, err)) &&
              lv_link_listen(link, lv_buf_cstr(&endpoint), key_file ? &keys : NULL, err);
    if (ok && keys.exposed)
        lv_observer_log(set->observer, LV_LOG_WARNING, NULL,
                        "every user can read the key file %s: chmod 600 it", key_file);
    if (ok)
        lv_observer_log(set->observer, LV_LOG_INFO, NULL, "Listening for workers on %s",
                        lv_link_address(link));
    lv_buf_release(&endpoint);
    return ok;
}

/* libzmq aborts when it cannot have a descriptor. */
static bool check_descriptors(const lv_worker_set *set, lv_error *err)
{
    struct rlimit files;
    size_t needed = BASIC_DESCRIPTORS + set->local_count;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur >= needed)
        return true;
    lv_error_set(err, LV_FAILED, "the limit on open files is %zu, and this run needs at least %zu",
                 (size_t)files.rlim_cur, needed);
    return lv_error_advise(err, "Raise it with ulimit -n, to 1024 or more.");
}

static bool start_local_workers(lv_worker_set *set, lv_error *err)
{
    /* An abstract socket leaves nothing behind, even after kill -9. */
    uint64_t random;
    lv_random_bytes(&random, sizeof random);
    snprintf(set->local_endpoint, sizeof set->local_endpoint, "ipc://@lakevac-%016" PRIx64, random);
    if (!lv_link_listen(set->link, set->local_endpoint, NULL, err))
        return false;
    return lv_local_workers_start(&set->local, set->program, set->local_count, set->local_endpoint, err);
}

static bool send_to_worker(void *context, lv_peer peer, const lv_message *message)
{
    lv_worker_set *set = context;
    return lv_link_send(set->link, peer, message);
}

static void warn(void *context, const char *message)
{
    lv_worker_set *set = context;
    lv_observer_log(set->observer, LV_LOG_WARNING, NULL, "%s", message);
}

static bool set_up(lv_worker_set *set, const lv_worker_options *options, lv_scheduler_options *scheduling,
                   lv_error *err)
{
    int64_t workers = options->local == LV_UNSET ? default_worker_count() : options->local,
            least = options->least;
    set->listening = options->listen != NULL;
    if (!set->listening && (workers == 0 || least > workers))
        return lv_fail(err, LV_USAGE, "%s needs --listen, so that remote workers can join",
                       workers ? "--min-workers above --workers" : "--workers 0");
    set->local_count = (size_t)workers;
    scheduling->min_workers = (size_t)least;
    scheduling->workers_may_join = set->listening;
    scheduling->send = send_to_worker;
    scheduling->warn = warn;
    scheduling->context = set;

    if (!check_descriptors(set, err))
        return false;
    set->link = lv_link_new_coordinator(err);
    if (!set->link)
        return false;
    /* The local endpoint comes first: once the link has keys, every later endpoint demands them. */
    if (set->local_count > 0 && !start_local_workers(set, err))
        return false;
    return !set->listening || listen_for_remote_workers(set, options, err);
}

lv_worker_set *lv_worker_set_new(const lv_worker_options *options, lv_observer *observer,
                                 lv_scheduler_options *scheduling, lv_error *err)
{
    lv_worker_set *set = LV_NEW(lv_worker_set);
    *set = (lv_worker_set){.observer = observer, .program = options->program};
    if (!set_up(set, options, scheduling, err))
        lv_worker_set_destroy(&set);
    return set;
}

void lv_worker_set_destroy(lv_worker_set **owner)
{
    lv_worker_set *set = *owner;
    if (!set)
        return;
    lv_local_workers_stop(&set->local);
    lv_link_destroy(&set->link, set->listening ? LINGER_MS : 0);
    free(set);
    *owner = NULL;
}

bool lv_worker_set_keep_alive(lv_worker_set *set, int64_t now_ms, lv_error *err)
{
    if (now_ms < set->next_check_ms)
        return true;
    set->next_check_ms = now_ms + CHECK_MS;
    lv_local_workers_reap(&set->local);
    if (set->local_count == 0 || set->local.count > 0)
        return true;
    if (set->restarts++ < RESTARTS)
        return lv_local_workers_start(&set->local, set->program, set->local_count, set->local_endpoint, err);
    lv_error_set(err, LV_FAILED, "the local workers keep ending");
    lv_error_set_advice(err, "Check that `lakevac-worker --version` runs, and that workers are not being "
                             "killed for lack of memory.");
    return set->listening;
}

void lv_worker_set_receive(lv_worker_set *set, lv_scheduler *scheduler)
{
    /* A few at a time, so that workers get new tasks while a backlog of results is read. */
    for (int i = 0; i < MESSAGES_PER_TURN; i++) {
        lv_peer peer;
        lv_message message;
        lv_received got = lv_link_receive(set->link, &peer, &message);
        if (got == LV_RECEIVED_NOTHING)
            return;
        lv_scheduler_receive(scheduler, peer, got == LV_RECEIVED_MESSAGE ? &message : NULL,
                             lv_monotonic_ms());
    }
}

bool lv_worker_set_wait(lv_worker_set *set, int fd, int timeout_ms)
{
    return lv_link_wait(set->link, fd, timeout_ms);
}
