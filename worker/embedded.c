#include "worker/embedded.h"

#include "storage/system.h"
#include "worker/executor.h"

#include <assert.h>

enum { SESSION = 1 };

struct lv_embedded_worker {
    lv_executor executor;
    lv_allowed everywhere;
    enum { SERVING, RETIRING, GONE } state;
    LV_ARRAY(lv_buf) outbox; /* encoded, oldest first */
    lv_buf spoken;
};

static void say(void *context, lv_message *message)
{
    lv_embedded_worker *worker = context;
    message->session = SESSION;
    message->clock_ms = lv_monotonic_ms();
    lv_buf encoded = {0};
    lv_message_encode(message, &encoded);
    LV_PUSH(worker->outbox, encoded);
}

lv_embedded_worker *lv_embedded_worker_new(void)
{
    lv_embedded_worker *worker = LV_NEW(lv_embedded_worker);
    worker->executor = (lv_executor){
        .storage = lv_storage_new(), .allowed = &worker->everywhere, .reply = say, .context = worker};
    say(worker, &(lv_message){.type = LV_MSG_HELLO, .protocol = LV_PROTOCOL, .name = LV_STR("in lakevac")});
    return worker;
}

void lv_embedded_worker_destroy(lv_embedded_worker **owner)
{
    lv_embedded_worker *worker = *owner;
    if (!worker)
        return;
    lv_executor_reset(&worker->executor);
    lv_storage_destroy(&worker->executor.storage);
    while (worker->outbox.count)
        lv_buf_release(&worker->outbox.items[--worker->outbox.count]);
    free(worker->outbox.items);
    lv_buf_release(&worker->spoken);
    free(worker);
    *owner = NULL;
}

void lv_embedded_worker_deliver(lv_embedded_worker *worker, const lv_message *message)
{
    if (message->type == LV_MSG_BIND) {
        lv_executor_bind(&worker->executor, message);
    } else if (message->type == LV_MSG_UNBIND) {
        lv_executor_unbind(&worker->executor, message->binding_id);
    } else if (message->type == LV_MSG_TASK) {
        bool is_bound = lv_executor_start(&worker->executor, message);
        assert(is_bound); /* no BIND can be lost on the way */
    }
}

bool lv_embedded_worker_speak(lv_embedded_worker *worker, lv_message *message)
{
    if (worker->outbox.count == 0)
        return false;
    lv_buf_release(&worker->spoken);
    worker->spoken = worker->outbox.items[0];
    memmove(worker->outbox.items, worker->outbox.items + 1, --worker->outbox.count * sizeof(lv_buf));
    return lv_message_decode(lv_buf_str(&worker->spoken), message);
}

bool lv_embedded_worker_step(lv_embedded_worker *worker)
{
    lv_executor *executor = &worker->executor;
    lv_executor_collect(executor);
    if (executor->task_count > 0) {
        lv_storage_poll(executor->storage, -1, 0);
        lv_executor_collect(executor);
    }
    if (worker->state == RETIRING && executor->task_count == 0) {
        say(worker, &(lv_message){.type = LV_MSG_GOODBYE});
        lv_executor_reset(executor);
        worker->state = GONE;
    }
    return executor->task_count > 0 || worker->outbox.count > 0;
}

void lv_embedded_worker_retire(lv_embedded_worker *worker)
{
    if (worker->state != SERVING)
        return;
    worker->state = RETIRING;
    say(worker, &(lv_message){.type = LV_MSG_PING, .draining = true});
}
