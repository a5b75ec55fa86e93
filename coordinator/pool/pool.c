#include "coordinator/pool/pool.h"

#include "coordinator/cli/output.h"
#include "coordinator/cli/stop.h"
#include "coordinator/pool/local_workers.h"
#include "coordinator/schedule/scheduler.h"
#include "storage/system.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    BUSY_TURN_MS = 10,
    IDLE_TURN_MS = 100,
    MESSAGES_PER_TURN = 16,
    WATCH_MS = 100,
    LINGER_MS = 1000,
    BASIC_DESCRIPTORS = 48,
    RESTARTS = 3, /* of the local workers, when all have died */
};

const lv_option lv_pool_options[] = {
    {.name = "workers",
     .value = "N",
     .help = "local worker processes (default: half the cores, from 2 to 8); 0 uses remote ones only",
     .from_environment = true},
    {.name = "concurrency",
     .value = "N",
     .help = "requests in flight per worker (default: 80, or 256 of one key each)",
     .from_environment = true},
    {.name = "listen",
     .value = "ENDPOINT",
     .help = "accept remote workers, such as on tcp://0.0.0.0:7654",
     .from_environment = true},
    {.name = "key-file",
     .value = "FILE",
     .help = "the file from `lakevac keygen`; required for TCP",
     .from_environment = true},
    {.name = "min-workers",
     .value = "N",
     .help = "wait for this many workers, local ones included, before starting",
     .from_environment = true},
    {0},
};

struct lv_pool {
    pthread_mutex_t lock;
    pthread_cond_t job_finished;
    pthread_t thread;
    bool has_thread, closing, listening;
    int wake; /* an eventfd */
    lv_link *link;
    lv_scheduler *scheduler;
    lv_local_workers local;
    size_t local_count, restarts;
    char local_endpoint[64];
};

void lv_pool_lock(lv_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
}

void lv_pool_unlock(lv_pool *pool)
{
    pthread_mutex_unlock(&pool->lock);
}

static void unlock_and_wake(lv_pool *pool)
{
    lv_pool_unlock(pool);
    eventfd_write(pool->wake, 1);
}

static bool send_to_worker(void *context, lv_peer peer, const lv_message *message)
{
    return lv_link_send(((lv_pool *)context)->link, peer, message);
}

static void warn(void *context, const char *message)
{
    (void)context;
    lv_log(LV_LOG_WARNING, NULL, "%s", message);
}

static bool keep_local_workers(lv_pool *pool, lv_error *err)
{
    lv_local_workers_reap(&pool->local);
    if (pool->local_count == 0 || pool->local.count > 0)
        return true;
    if (pool->restarts++ < RESTARTS)
        return lv_local_workers_start(&pool->local, pool->local_count, pool->local_endpoint, err);
    lv_error_set(err, LV_FAILED, "the local workers keep ending");
    lv_error_set_advice(err, "Check that `lakevac-worker --version` runs, and that workers are not being "
                             "killed for lack of memory.");
    return pool->listening;
}

static void *serve(void *context)
{
    lv_pool *pool = context;
    int64_t next_check_ms = 0;
    lv_error err;
    lv_pool_lock(pool);
    while (!pool->closing) {
        lv_peer peer;
        lv_message message;
        lv_receipt got;
        for (int i = 0; i < MESSAGES_PER_TURN &&
                        (got = lv_link_receive(pool->link, &peer, &message)) != LV_RECEIVED_NOTHING;
             i++)
            lv_scheduler_receive(pool->scheduler, peer, got == LV_RECEIVED_MESSAGE ? &message : NULL,
                                 lv_monotonic_ms());
        int64_t now_ms = lv_monotonic_ms();
        bool is_busy = lv_scheduler_job_count(pool->scheduler) > 0, is_due = now_ms >= next_check_ms;
        if (is_busy && (!lv_stop_check(&err) || (is_due && !keep_local_workers(pool, &err))))
            lv_scheduler_fail_all(pool->scheduler, &err);
        next_check_ms = is_due ? now_ms + IDLE_TURN_MS : next_check_ms;
        if (lv_scheduler_tick(pool->scheduler, now_ms))
            pthread_cond_broadcast(&pool->job_finished);
        lv_pool_unlock(pool);
        if (lv_link_wait(pool->link, pool->wake, is_busy ? BUSY_TURN_MS : IDLE_TURN_MS))
            eventfd_read(pool->wake, &(eventfd_t){0});
        lv_pool_lock(pool);
    }
    lv_pool_unlock(pool);
    return NULL;
}

static int64_t default_worker_count(void)
{
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) / 2 : 0;
    return LV_MIN(LV_MAX(count, 2), 8);
}

static bool read_options(const lv_args *args, lv_pool *pool, lv_error *err)
{
    int64_t workers = default_worker_count(), concurrency = 0, least = 0, rate = 0;
    if (!lv_args_number(args, "workers", 0, 1024, &workers, err) ||
        !lv_args_number(args, "concurrency", 1, 4096, &concurrency, err) ||
        !lv_args_number(args, "min-workers", 0, 10000, &least, err) ||
        !lv_args_number(args, "max-delete-rate", 1, INT64_MAX, &rate, err))
        return false;
    pool->listening = lv_args_has(args, "listen");
    if (!pool->listening && (workers == 0 || least > workers))
        return lv_fail(err, LV_USAGE, "%s needs --listen, so that remote workers can join",
                       workers ? "--min-workers above --workers" : "--workers 0");
    pool->local_count = (size_t)workers;
    pool->scheduler = lv_scheduler_new(&(lv_scheduler_options){.concurrency = (size_t)concurrency,
                                                               .min_workers = (size_t)least,
                                                               .max_delete_rate = rate,
                                                               .workers_may_join = pool->listening,
                                                               .send = send_to_worker,
                                                               .warn = warn,
                                                               .context = pool});
    return true;
}

static bool listen_for_remote_workers(const lv_args *args, lv_link *link, lv_error *err)
{
    const char *key_file = lv_args_text(args, "key-file");
    lv_buf endpoint = {0};
    lv_keys keys = {0};
    bool ok = lv_endpoint_check(lv_args_text(args, "listen"), key_file != NULL, &endpoint, err) &&
              (!key_file || lv_keys_load(key_file, &keys, err)) &&
              lv_link_listen(link, lv_buf_cstr(&endpoint), key_file ? &keys : NULL, err);
    if (ok && keys.exposed)
        lv_log(LV_LOG_WARNING, NULL, "every user can read the key file %s: chmod 600 it", key_file);
    if (ok)
        lv_log(LV_LOG_INFO, NULL, "Listening for workers on %s", lv_link_address(link));
    lv_buf_release(&endpoint);
    return ok;
}

/* libzmq aborts when it cannot have a descriptor. */
static bool check_descriptors(const lv_pool *pool, lv_error *err)
{
    struct rlimit files;
    size_t needed = BASIC_DESCRIPTORS + pool->local_count;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur >= needed)
        return true;
    lv_error_set(err, LV_FAILED, "the limit on open files is %zu, and this run needs at least %zu",
                 (size_t)files.rlim_cur, needed);
    return lv_error_advise(err, "Raise it with ulimit -n, to 1024 or more.");
}

static bool open_pool(const lv_args *args, lv_pool *pool, lv_error *err)
{
    /* An abstract socket leaves nothing behind, even after kill -9. */
    uint64_t random;
    lv_random_bytes(&random, sizeof random);
    snprintf(pool->local_endpoint, sizeof pool->local_endpoint, "ipc://@lakevac-%016" PRIx64, random);
    if (!read_options(args, pool, err) || !check_descriptors(pool, err) ||
        !(pool->link = lv_link_new_coordinator(err)) ||
        (pool->local_count && !lv_link_listen(pool->link, pool->local_endpoint, NULL, err)) ||
        (pool->listening && !listen_for_remote_workers(args, pool->link, err)) ||
        !lv_local_workers_start(&pool->local, pool->local_count, pool->local_endpoint, err))
        return false;
    int problem = (pool->wake = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0
                      ? errno
                      : pthread_create(&pool->thread, NULL, serve, pool);
    pool->has_thread = problem == 0;
    return pool->has_thread || lv_fail(err, LV_FAILED, "starting the scheduler: %s", strerror(problem));
}

lv_pool *lv_pool_start(const lv_args *args, lv_error *err)
{
    lv_pool *pool = LV_NEW(lv_pool);
    *pool =
        (lv_pool){.lock = PTHREAD_MUTEX_INITIALIZER, .job_finished = PTHREAD_COND_INITIALIZER, .wake = -1};
    if (!open_pool(args, pool, err))
        lv_pool_destroy(&pool);
    return pool;
}

void lv_pool_destroy(lv_pool **owner)
{
    lv_pool *pool = *owner;
    if (!pool)
        return;
    if (pool->has_thread) {
        lv_pool_lock(pool);
        pool->closing = true;
        unlock_and_wake(pool);
        pthread_join(pool->thread, NULL);
    }
    lv_scheduler_destroy(&pool->scheduler);
    lv_local_workers_stop(&pool->local);
    lv_link_destroy(&pool->link, pool->listening ? LINGER_MS : 0);
    if (pool->wake >= 0)
        close(pool->wake);
    free(pool);
    *owner = NULL;
}

static void wait_a_moment(lv_pool *pool, const lv_job *job)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += WATCH_MS * 1000000L;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    while (!job->finished &&
           pthread_cond_clockwait(&pool->job_finished, &pool->lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
}

bool lv_pool_run(lv_pool *pool, lv_job *job, const lv_job_watcher *watcher, lv_error *err)
{
    lv_pool_lock(pool);
    lv_scheduler_add(pool->scheduler, job, lv_monotonic_ms());
    eventfd_write(pool->wake, 1);
    while (!job->finished) {
        int64_t done = job->done, workers = (int64_t)lv_scheduler_worker_count(pool->scheduler);
        bool is_running = job->error.code == LV_OK;
        lv_pool_unlock(pool);
        if (watcher->progress)
            lv_progress_update(watcher->progress, watcher->done_before + done, workers);
        bool ok = !is_running || !watcher->watch || watcher->watch(watcher->context, job, err);
        lv_pool_lock(pool);
        if (!ok)
            lv_job_abort(job, err);
        wait_a_moment(pool, job);
    }
    lv_pool_unlock(pool);
    *err = job->error;
    return err->code == LV_OK;
}

void lv_pool_renew(lv_pool *pool, lv_job *job, int64_t fenced_ms)
{
    lv_pool_lock(pool);
    job->fenced_ms = fenced_ms;
    unlock_and_wake(pool);
}

void lv_pool_rebind(lv_pool *pool, lv_job *job, lv_binding binding)
{
    lv_pool_lock(pool);
    job->binding = binding;
    lv_scheduler_rebind(pool->scheduler, job);
    unlock_and_wake(pool);
}
