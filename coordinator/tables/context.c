#include "coordinator/tables/context.h"

#include "coordinator/cli/output.h"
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

static void sleep_ms(lv_host *host, int64_t ms)
{
    (void)host;
    lv_sleep_ms(ms);
}

static void random_bytes(lv_host *host, void *bytes, size_t size)
{
    (void)host;
    lv_random_bytes(bytes, size);
}

static lv_store *open_store(lv_host *host, lv_str url, lv_str settings, lv_error *err)
{
    lv_context *context = (lv_context *)host;
    lv_store *store = lv_storage_open(context->storage, url, settings, err);
    if (store)
        store->stop = context->stop;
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
    lv_log(LV_LOG_WARNING, ((lv_context *)host)->label, "%s", message);
}

struct lv_errand {
    lv_context *own;
    lv_errand_work work;
    void *argument;
    pthread_t thread;
    bool has_thread;
};

static void *run_errand(void *argument)
{
    lv_errand *errand = argument;
    errand->work(&errand->own->host, errand->argument);
    lv_context_destroy(&errand->own);
    return NULL;
}

static lv_errand *start_errand(lv_host *host, lv_errand_work work, void *argument)
{
    const lv_context *context = (lv_context *)host;
    lv_errand *errand = LV_NEW(lv_errand);
    *errand = (lv_errand){.own = lv_context_new(context->args), .work = work, .argument = argument};
    errand->own->label = context->label;
    errand->has_thread = pthread_create(&errand->thread, NULL, run_errand, errand) == 0;
    if (!errand->has_thread)
        run_errand(errand);
    return errand;
}

static void wait_for_errand(lv_errand *errand)
{
    if (errand->has_thread)
        pthread_join(errand->thread, NULL);
    free(errand);
}

lv_context *lv_context_new(const lv_args *args)
{
    lv_context *context = LV_NEW(lv_context);
    context->host = (lv_host){.now_ms = now_ms,
                              .sleep_ms = sleep_ms,
                              .random = random_bytes,
                              .open_store = open_store,
                              .temporary_file = temporary_file,
                              .warn = warn,
                              .start_errand = start_errand,
                              .wait_for_errand = wait_for_errand};
    context->storage = lv_storage_new();
    context->args = args;
    return context;
}

void lv_context_destroy(lv_context **context)
{
    if (!*context)
        return;
    lv_storage_destroy(&(*context)->storage);
    free((*context)->maps.items);
    lv_arena_release(&(*context)->arena);
    free(*context);
    *context = NULL;
}
