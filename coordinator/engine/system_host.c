#include "coordinator/engine/system_host.h"

#include "storage/system.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

static int64_t now_ms(lv_host *host)
{
    (void)host;
    return lv_wall_ms();
}

static int64_t monotonic_ms(lv_host *host)
{
    (void)host;
    return lv_monotonic_ms();
}

static void sleep_ms(lv_host *host, int64_t ms)
{
    lv_patience_sleep(lv_storage_patience(((lv_system_host *)host)->storage), ms);
}

static int64_t patience_ms(lv_host *host)
{
    return lv_patience_limit_ms(lv_storage_patience(((lv_system_host *)host)->storage));
}

static bool check_stop(lv_host *host, lv_error *err)
{
    return lv_observer_check_stop(((lv_system_host *)host)->observer, err);
}

static void random_bytes(lv_host *host, void *bytes, size_t size)
{
    (void)host;
    lv_random_bytes(bytes, size);
}

static lv_store *open_store(lv_host *host, lv_str url, lv_str settings, lv_error *err)
{
    lv_system_host *self = (lv_system_host *)host;
    lv_store *store = lv_storage_open(self->storage, url, settings, err);
    if (!store)
        return NULL;
    store->stop = self->stop;
    store->plans_listings = true;
    return store;
}

const char *lv_temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

static int temporary_file(lv_host *host, lv_error *err)
{
    (void)host;
    lv_buf path = {0};
    lv_buf_printf(&path, "%s/lakevac-XXXXXX", lv_temporary_directory());
    int fd = mkostemp(path.data, O_CLOEXEC);
    if (fd >= 0) {
        unlink(path.data);
    } else {
        lv_error_set(err, LV_FAILED, "making a temporary file in %s: %s", lv_temporary_directory(),
                     strerror(errno));
        lv_error_set_advice(err, "Point TMPDIR at a directory that can be written.");
    }
    lv_buf_release(&path);
    return fd;
}

static void warn(lv_host *host, const char *message)
{
    const lv_system_host *self = (lv_system_host *)host;
    lv_observer_log(self->observer, LV_LOG_WARNING, self->table, "%s", message);
}

struct lv_thread {
    lv_system_host *own;
    lv_thread_work work;
    void *argument;
    pthread_t id;
    bool is_started;
};

static void *run_thread(void *argument)
{
    lv_thread *thread = argument;
    thread->work(&thread->own->host, thread->argument);
    lv_system_host_destroy(&thread->own);
    return NULL;
}

static lv_thread *start_thread(lv_host *host, lv_thread_work work, void *argument)
{
    const lv_system_host *self = (lv_system_host *)host;
    lv_thread *thread = LV_NEW(lv_thread);
    *thread = (lv_thread){.own = lv_system_host_new(self->observer, lv_storage_patience(self->storage)),
                          .work = work,
                          .argument = argument};
    thread->own->table = self->table;
    thread->is_started = pthread_create(&thread->id, NULL, run_thread, thread) == 0;
    if (!thread->is_started)
        run_thread(thread);
    return thread;
}

static void join_thread(lv_thread *thread)
{
    if (thread->is_started)
        pthread_join(thread->id, NULL);
    free(thread);
}

lv_system_host *lv_system_host_new(lv_observer *observer, lv_patience *patience)
{
    lv_system_host *self = LV_NEW(lv_system_host);
    self->host = (lv_host){.now_ms = now_ms,
                           .monotonic_ms = monotonic_ms,
                           .sleep_ms = sleep_ms,
                           .patience_ms = patience_ms,
                           .check_stop = check_stop,
                           .random = random_bytes,
                           .open_store = open_store,
                           .discard = lv_sweep_discard,
                           .temporary_file = temporary_file,
                           .warn = warn,
                           .start_thread = start_thread,
                           .join_thread = join_thread,
                           .cores = lv_core_count()};
    self->storage = lv_storage_new();
    lv_storage_set_patience(self->storage, patience);
    self->observer = observer;
    return self;
}

void lv_system_host_destroy(lv_system_host **host)
{
    if (!*host)
        return;
    lv_storage_destroy(&(*host)->storage);
    free(*host);
    *host = NULL;
}
