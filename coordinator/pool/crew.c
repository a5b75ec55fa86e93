#include "coordinator/pool/crew.h"

#include "coordinator/cli/output.h"
#include "coordinator/pool/local_workers.h"
#include "storage/system.h"
#include "worker/embedded.h"

#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>

enum {
    MESSAGES_PER_TURN = 16,
    CHECK_MS = 100,
    LINGER_MS = 1000,
    BASIC_DESCRIPTORS = 48,
    RESTARTS = 3,     /* of the local workers, when all have died */
    EMBEDDED_MS = 10, /* about what starting and ending the processes takes */
};

#define EMBEDDED_PEER UINT64_MAX /* a link's ids are shorter */

struct lv_crew {
    lv_embedded_worker *embedded; /* NULL until the first job */
    int64_t embedded_until_ms;
    lv_link *link; /* NULL until there are processes */
    bool listening;
    lv_local_workers local;
    size_t local_count, restarts;
    int64_t next_check_ms;
    char local_endpoint[64];
};

static int64_t default_worker_count(void)
{
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) / 2 : 0;
    return LV_MIN(LV_MAX(count, 2), 8);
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
static bool check_descriptors(const lv_crew *crew, lv_error *err)
{
    struct rlimit files;
    size_t needed = BASIC_DESCRIPTORS + crew->local_count;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur >= needed)
        return true;
    lv_error_set(err, LV_FAILED, "the limit on open files is %zu, and this run needs at least %zu",
                 (size_t)files.rlim_cur, needed);
    return lv_error_advise(err, "Raise it with ulimit -n, to 1024 or more.");
}

static bool start_processes(lv_crew *crew, lv_error *err)
{
    /* An abstract socket leaves nothing behind, even after kill -9. */
    uint64_t random;
    lv_random_bytes(&random, sizeof random);
    snprintf(crew->local_endpoint, sizeof crew->local_endpoint, "ipc://@lakevac-%016" PRIx64, random);
    crew->link = lv_link_new_coordinator(err);
    if (crew->link && crew->local_count && !lv_link_listen(crew->link, crew->local_endpoint, NULL, err))
        lv_link_destroy(&crew->link, 0);
    return crew->link && lv_local_workers_start(&crew->local, crew->local_count, crew->local_endpoint, err);
}

static bool send_to_worker(void *context, lv_peer peer, const lv_message *message)
{
    lv_crew *crew = context;
    if (peer.id != EMBEDDED_PEER)
        return lv_link_send(crew->link, peer, message);
    lv_embedded_worker_deliver(crew->embedded, message);
    return true;
}

static bool set_up(lv_crew *crew, const lv_args *args, lv_scheduler_options *options, lv_error *err)
{
    int64_t workers = default_worker_count(), least = 0;
    if (!lv_args_number(args, "workers", 0, 1024, &workers, err) ||
        !lv_args_number(args, "min-workers", 0, 10000, &least, err))
        return false;
    crew->listening = lv_args_has(args, "listen");
    if (!crew->listening && (workers == 0 || least > workers))
        return lv_fail(err, LV_USAGE, "%s needs --listen, so that remote workers can join",
                       workers ? "--min-workers above --workers" : "--workers 0");
    crew->local_count = (size_t)workers;
    options->min_workers = (size_t)least;
    options->workers_may_join = crew->listening;
    options->send = send_to_worker;
    options->context = crew;
    /* A faulty installation should show at once, and not only with a larger table. */
    bool may_wait = !crew->listening && !least && !lv_args_has(args, "workers") && lv_worker_is_beside_us();
    return check_descriptors(crew, err) && (may_wait || start_processes(crew, err)) &&
           (!crew->listening || listen_for_remote_workers(args, crew->link, err));
}

lv_crew *lv_crew_new(const lv_args *args, lv_scheduler_options *options, lv_error *err)
{
    lv_crew *crew = LV_NEW(lv_crew);
    if (!set_up(crew, args, options, err))
        lv_crew_destroy(&crew);
    return crew;
}

void lv_crew_destroy(lv_crew **owner)
{
    lv_crew *crew = *owner;
    if (!crew)
        return;
    lv_embedded_worker_destroy(&crew->embedded);
    lv_local_workers_stop(&crew->local);
    lv_link_destroy(&crew->link, crew->listening ? LINGER_MS : 0);
    free(crew);
    *owner = NULL;
}

static bool keep_local_workers(lv_crew *crew, lv_error *err)
{
    lv_local_workers_reap(&crew->local);
    if (crew->local_count == 0 || crew->local.count > 0)
        return true;
    if (crew->restarts++ < RESTARTS)
        return lv_local_workers_start(&crew->local, crew->local_count, crew->local_endpoint, err);
    lv_error_set(err, LV_FAILED, "the local workers keep ending");
    lv_error_set_advice(err, "Check that `lakevac-worker --version` runs, and that workers are not being "
                             "killed for lack of memory.");
    return crew->listening;
}

bool lv_crew_muster(lv_crew *crew, lv_demand demand, int64_t now_ms, lv_error *err)
{
    if (demand == LV_DEMAND_DISK && !crew->embedded && !crew->link) {
        crew->embedded = lv_embedded_worker_new();
        crew->embedded_until_ms = now_ms + EMBEDDED_MS;
    }
    if (demand != LV_DEMAND_PROCESSES && !crew->link && now_ms < crew->embedded_until_ms)
        return true;
    if (crew->embedded)
        lv_embedded_worker_retire(crew->embedded);
    if (demand == LV_DEMAND_NONE || now_ms < crew->next_check_ms)
        return true;
    crew->next_check_ms = now_ms + CHECK_MS;
    return crew->link ? keep_local_workers(crew, err) : start_processes(crew, err);
}

void lv_crew_report(lv_crew *crew, lv_scheduler *scheduler)
{
    lv_peer peer;
    lv_message message;
    lv_receipt got;
    while (crew->embedded && lv_embedded_worker_speak(crew->embedded, &message))
        lv_scheduler_receive(scheduler, (lv_peer){.id = EMBEDDED_PEER}, &message, lv_monotonic_ms());
    for (int i = 0; crew->link && i < MESSAGES_PER_TURN &&
                    (got = lv_link_receive(crew->link, &peer, &message)) != LV_RECEIVED_NOTHING;
         i++)
        lv_scheduler_receive(scheduler, peer, got == LV_RECEIVED_MESSAGE ? &message : NULL,
                             lv_monotonic_ms());
}

bool lv_crew_wait(lv_crew *crew, int fd, int timeout_ms)
{
    if (crew->embedded && lv_embedded_worker_step(crew->embedded))
        timeout_ms = 0;
    return crew->link ? lv_link_wait(crew->link, fd, timeout_ms)
                      : poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms) > 0;
}
