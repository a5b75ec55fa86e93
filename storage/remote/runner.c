#include "storage/remote/runner.h"

#include "core/base/location.h"
#include "core/base/time.h"
#include "storage/remote/batch.h"
#include "storage/system.h"

#include <stdio.h>

enum {
    CREDENTIAL_POLL_MS = 20,
    MAX_CORRECTIONS = 3,
    REACHED_CONNECT_MS = 15000,
    USUAL_URL_BYTES = 192,
    USUAL_HEADER_BYTES = 512,
    /* Stores accept a signature that is 15 minutes out. */
    TOLERATED_SKEW_MS = 5 * 60 * 1000,
};

static void run_children(lv_pending_request *pending);

void lv_runner_discard(lv_pending_request *pending)
{
    for (size_t i = 0; i < LV_PENDING_CHILDREN; i++)
        if (pending->children[i])
            lv_runner_discard(pending->children[i]);
    lv_http_cancel(pending->store->http, &pending->call);
    lv_http_request_release(&pending->call.request);
    lv_http_reply_release(&pending->call.reply);
    if (pending->release_state) {
        pending->release_state(pending->state);
        free(pending->state);
    }
    lv_buf_release(&pending->body);
    free(pending->singles.items);
    free(pending);
}

static void begin_step(lv_pending_request *pending, const lv_step *step)
{
    pending->step = step;
    pending->retry = (lv_retry){0};
    pending->corrections = 0;
    lv_http_start(pending->store->http, &pending->call, 0);
}

static void fail_request(lv_pending_request *pending)
{
    lv_error *err = &pending->request->error;
    const lv_step_error *step_error = &pending->step_error;
    const char *source = lv_keyring_held(pending->store->keyring)->source;
    lv_buf path = {0};
    lv_text_add_printable(&path, pending->object.path);
    lv_error_set(err, step_error->code, "%s%s%s: %s", pending->store->base.url.data, path.size ? "/" : "",
                 lv_buf_cstr(&path), step_error->text);
    lv_buf_release(&path);
    if (lv_code_is_retryable(step_error->code) && pending->store->reached && pending->retry.failures)
        lv_error_set_advice(err, "Try again later, or wait longer with --max-outage.");
    else if (pending->call.error.code != LV_OK)
        lv_error_set_advice(err, "%s", pending->call.error.advice);
    else if (step_error->advice)
        lv_error_set_advice(err, "%s The credentials came from %s.", step_error->advice, source);
    else if (step_error->code == LV_NOT_FOUND && step_error->blame == LV_BLAME_STORE)
        lv_error_set_advice(err, "Check the name of the bucket or container, and the account and endpoint.");
    else if (step_error->blame == LV_BLAME_CREDENTIAL)
        lv_error_set_advice(err, "The store does not accept the credentials from %s.", source);
    else if (step_error->code == LV_DENIED)
        lv_error_set_advice(err, "This needs the permission %s. The credentials came from %s.",
                            lv_pending_permission(pending, &pending->object), source);
}

/* Whether the error goes into the request's `failures`, as it would in a batch, and does not fail the
 * request. */
static bool concerns_the_object(const lv_pending_request *pending)
{
    lv_code code = pending->step_error.code;
    if (!pending->on_one_object || pending->step_error.blame != LV_BLAME_OBJECT)
        return false;
    return code == LV_NOT_FOUND || code == LV_CONFLICT || code == LV_HELD ||
           (pending->request->op != LV_OP_STAT && (code == LV_DENIED || code == LV_FAILED));
}

static void end(lv_pending_request *pending)
{
    lv_pending_request *parent = pending->parent;
    if (pending->step_error.code != LV_OK && (parent || concerns_the_object(pending)))
        lv_pending_record_failure(pending, pending->index, &pending->object, &pending->step_error);
    else if (pending->step_error.code != LV_OK)
        fail_request(pending);
    if (parent) {
        for (size_t i = 0; i < LV_PENDING_CHILDREN; i++)
            parent->children[i] = parent->children[i] == pending ? NULL : parent->children[i];
    } else {
        pending->request->pending = NULL;
        pending->request->done = true;
    }
    lv_runner_discard(pending);
    if (parent)
        run_children(parent);
}

static void take_call_error(lv_pending_request *pending)
{
    pending->step_error = (lv_step_error){.code = pending->call.error.code, .blame = LV_BLAME_STORE};
    snprintf(pending->step_error.text, sizeof pending->step_error.text, "%.500s",
             pending->call.error.message);
}

static bool await_credential(lv_pending_request *pending)
{
    lv_error *err = &pending->call.error;
    pending->credential = lv_keyring_peek(pending->store->keyring, err);
    pending->lacks_credential = !pending->credential;
    if (pending->credential) {
        pending->generation = lv_keyring_generation(pending->store->keyring);
        return true;
    }
    if (err->code == LV_OK)
        lv_http_start(pending->store->http, &pending->call, CREDENTIAL_POLL_MS);
    else
        pending->call.handler->finish(&pending->call);
    return false;
}

static bool prepare(lv_http_call *call)
{
    lv_pending_request *pending = (lv_pending_request *)call;
    if (pending->on_one_object && pending->request->op != LV_OP_STAT &&
        lv_remote_is_alias(pending->store, pending->object.path)) {
        lv_pending_fail(pending, LV_FAILED,
                        "the store would take this name for another's, so it is left alone");
        end(pending);
        return false;
    }
    if (!await_credential(pending))
        return false;
    call->request.method = "GET";
    call->request.url.size = call->request.headers.size = pending->body.size = 0;
    lv_buf_reserve(&call->request.url, USUAL_URL_BYTES);
    lv_buf_reserve(&call->request.headers, USUAL_HEADER_BYTES);
    call->request.body = (lv_str){0};
    call->request.body_file = NULL;
    call->options =
        (lv_http_options){.connect_ms = pending->store->reached ? REACHED_CONNECT_MS : 0,
                          .send_before_ms = pending->cleaning_up ? 0 : pending->request->send_before_ms};
    /* Safety rule 5: the coordinator must hear of each delete that goes unanswered. */
    call->options.once = pending->request->op == LV_OP_DELETE && pending->request->single_attempt;
    call->streams = pending->step->consume != NULL;
    pending->signed_offset_ms = pending->store->clock_offset_ms;
    pending->step->build(pending);
    if (pending->body.size)
        call->request.body = lv_buf_str(&pending->body);
    pending->store->backend->authorise(pending, &call->request);
    pending->credential = NULL;
    return true;
}

static bool consume(lv_http_call *call, lv_str bytes)
{
    lv_pending_request *pending = (lv_pending_request *)call;
    return pending->step->consume(pending, bytes) ||
           lv_fail(&call->error, LV_TRANSIENT, "the reply is malformed");
}

static void note_clock(lv_pending_request *pending)
{
    lv_remote *store = pending->store;
    int64_t date_ms;
    store->reached = true;
    if (!lv_http_date_parse(lv_http_reply_header(&pending->call.reply, "date"), &date_ms))
        return;
    /* When the request left, the store's clock had not yet reached the end of the second it names. */
    int64_t lead_ms = pending->call.sent_wall_ms - (date_ms + LV_SECOND), lag_ms = date_ms - lv_wall_ms();
    store->base.clock_lead_ms = LV_MAX(lead_ms, 0);
    store->base.clock_lag_ms = LV_MAX(lag_ms, 0);
    int64_t offset_ms = lead_ms > 0 ? -lead_ms : LV_MAX(lag_ms, 0);
    if (llabs(offset_ms - store->clock_offset_ms) > TOLERATED_SKEW_MS)
        store->clock_offset_ms = offset_ms;
}

static bool step_succeeded(lv_pending_request *pending)
{
    const lv_step *step = pending->step;
    pending->next = pending->detour = NULL;
    if (pending->call.error.code != LV_OK) {
        take_call_error(pending);
        return false;
    }
    note_clock(pending);
    if (!lv_http_succeeded(&pending->call.reply))
        pending->step_error = lv_pending_explain(pending, &pending->call.reply);
    else if (!step->read || step->read(pending))
        return true;
    return step->tolerate && step->tolerate(pending);
}

/* Whether the store turned the call down for a reason that has been, or is being, put right. */
static bool corrected(lv_pending_request *pending)
{
    if (pending->call.error.code != LV_OK)
        return false;
    if (pending->step_error.blame == LV_BLAME_ADDRESS ||
        (pending->step_error.code == LV_DENIED &&
         pending->signed_offset_ms != pending->store->clock_offset_ms))
        return true;
    return pending->step_error.blame == LV_BLAME_CREDENTIAL &&
           lv_keyring_reject(pending->store->keyring, pending->generation);
}

static bool left_in_doubt(const lv_pending_request *pending)
{
    if (!pending->call.options.once || !pending->call.sent)
        return false;
    lv_str name = lv_str_of(pending->step_error.name);
    int status = pending->call.reply.status;
    /* A gateway's error is no answer: the store behind it may still be at work. */
    if (pending->request->op == LV_OP_DELETE)
        return pending->call.error.code == LV_TRANSIENT || status == 502 || status == 504;
    return pending->call.error.code != LV_OK || status == 408 ||
           (lv_http_succeeded(&pending->call.reply) && lv_code_is_retryable(pending->step_error.code)) ||
           (status >= 500 && !lv_str_is(name, "SlowDown") && !lv_str_is(name, "ServerBusy"));
}

/* The wait before the step is sent again, or -1. */
static int64_t next_attempt_delay(lv_pending_request *pending)
{
    if (left_in_doubt(pending)) {
        pending->step_error.code = LV_UNKNOWN_OUTCOME;
        return -1;
    }
    if (pending->corrections < MAX_CORRECTIONS && corrected(pending)) {
        pending->corrections++;
        return 0;
    }
    const atomic_bool *stop = pending->store->base.stop;
    if (lv_code_is_retryable(pending->step_error.code) && stop && atomic_load(stop))
        pending->step_error.code = LV_STOPPED;
    /* The keyring has waited for its token service already. */
    if (pending->request->single_attempt || pending->lacks_credential)
        return -1;
    return lv_retry_delay(pending->store->http, &pending->retry, &pending->call, &pending->step_error.code);
}

static void send_again(lv_pending_request *pending, int64_t delay_ms)
{
    if (pending->detour) {
        pending->interrupted = pending->step;
        pending->step = pending->detour;
        pending->detour = NULL;
    }
    lv_http_start(pending->store->http, &pending->call, delay_ms);
}

static void end_detour(lv_pending_request *pending)
{
    if (pending->call.error.code == LV_OK)
        pending->step->read(pending);
    pending->step = pending->interrupted;
    pending->interrupted = NULL;
    send_again(pending, 0);
}

static void finish(lv_http_call *call)
{
    lv_pending_request *pending = (lv_pending_request *)call;
    int64_t delay_ms;
    if (pending->cleaning_up) {
        call->error.code = LV_OK;
        end(pending);
    } else if (pending->interrupted) {
        end_detour(pending);
    } else if (step_succeeded(pending)) {
        pending->step_error.code = LV_OK;
        if (pending->next)
            begin_step(pending, pending->next);
        else
            run_children(pending);
    } else if ((delay_ms = next_attempt_delay(pending)) >= 0) {
        send_again(pending, delay_ms);
    } else if (pending->cleanup) {
        pending->cleaning_up = true;
        begin_step(pending, pending->cleanup);
    } else {
        end(pending);
    }
}

static lv_http_kind kind_of(const lv_request *request)
{
    if (request->op == LV_OP_LIST)
        return LV_HTTP_LISTING_READ;
    bool is_like_a_read = request->op == LV_OP_READ || request->op == LV_OP_STAT || request->may_land_late;
    return is_like_a_read ? LV_HTTP_OBJECT_READ : LV_HTTP_OTHER;
}

static lv_pending_request *new_pending(lv_remote *store, lv_request *request)
{
    static const lv_http_handler handler = {prepare, consume, finish};
    lv_pending_request *pending = LV_NEW(lv_pending_request);
    pending->call.handler = &handler;
    pending->call.kind = kind_of(request);
    pending->store = store;
    pending->request = request;
    return pending;
}

/* Deletes what a batch left to single calls, a few at a time, and ends the request when nothing is left. */
static void run_children(lv_pending_request *pending)
{
    bool busy = false;
    for (lv_pending_request **slot = pending->children; slot < pending->children + LV_PENDING_CHILDREN;
         slot++) {
        if (!*slot && pending->singles.count) {
            const lv_indexed_object *next = &pending->singles.items[--pending->singles.count];
            lv_pending_request *child = *slot = new_pending(pending->store, pending->request);
            child->parent = pending;
            child->on_one_object = true;
            child->index = next->index;
            child->object = next->object;
            begin_step(child, pending->store->backend->first_steps[pending->request->op]);
        }
        busy = busy || *slot;
    }
    if (!busy)
        end(pending);
}

static const lv_step_error OUTSIDE = {.code = LV_REFUSED, .text = "the path leads outside the store's root"};

/* A call that names no version would delete the current one. */
static bool lacks_its_version(const lv_object *object)
{
    return object->kind >= LV_OBJECT_OLD_VERSION && !object->version.size;
}

/* Where an undelete is the delete of a marker, any other object would be deleted for good. */
static bool can_be_undeleted(const lv_backend *backend, const lv_object *object)
{
    if (backend->has_delete_markers)
        return object->kind == LV_OBJECT_DELETE_MARKER && lv_marker_is_removable(object);
    return object->kind == LV_OBJECT_SOFT_DELETED ||
           (object->kind == LV_OBJECT_OLD_VERSION && object->version.size);
}

/* Sorts the request's objects into batched, single and refused. Gives the first step, if there is one. */
static const lv_step *plan_objects(lv_pending_request *pending, const lv_step *single_step)
{
    lv_request *request = pending->request;
    const lv_backend *backend = pending->store->backend;
    size_t count = lv_objects_count(request->body), batched = 0;
    if (count > lv_store_batch_limit(&pending->store->base, request->op)) {
        lv_pending_fail(pending, LV_FAILED, "a batch of objects is damaged or too large");
        return NULL;
    }
    lv_str rest = request->body;
    for (lv_indexed_object at = {0}; lv_object_unpack(&rest, &at.object); at.index++) {
        if (!lv_path_is_confined(at.object.path)) {
            pending->step_error = OUTSIDE;
            pending->object = at.object;
            return NULL;
        }
        if (request->op == LV_OP_UNDELETE && !can_be_undeleted(backend, &at.object)) {
            lv_pending_fail(pending, LV_REFUSED, "an undelete names something that it cannot act on");
            return NULL;
        }
        if (request->op != LV_OP_UNDELETE && lacks_its_version(&at.object)) {
            lv_pending_fail(pending, LV_REFUSED, "an old or soft-deleted object is named without a version");
            return NULL;
        }
        if (count == 1) {
            pending->on_one_object = true;
            pending->object = at.object;
            return single_step;
        }
        if (!pending->store->base.quirks.no_batches && lv_batch_can_carry(pending, &at.object))
            batched++;
        else
            lv_batch_defer(pending, &at);
    }
    if (batched == 0)
        return NULL;
    return request->op == LV_OP_UNDELETE ? backend->undelete_batch : backend->delete_batch;
}

static const lv_step *plan(lv_pending_request *pending)
{
    lv_request *request = pending->request;
    const lv_step *step = pending->store->backend->first_steps[request->op];
    if (!step) {
        lv_pending_fail(pending, LV_FAILED, "this store has no such operation");
        return NULL;
    }
    if (request->op >= LV_OP_STAT)
        return plan_objects(pending, step);
    pending->object.path = request->path;
    if (request->op == LV_OP_LIST || lv_path_is_confined(request->path))
        return step;
    pending->step_error = OUTSIDE;
    return NULL;
}

void lv_runner_start(lv_remote *store, lv_request *request, const lv_step *step, void *state)
{
    lv_pending_request *pending = request->pending = new_pending(store, request);
    pending->state = state;
    pending->step = step ? step : plan(pending);
    if (pending->step)
        begin_step(pending, pending->step);
    else if (pending->step_error.code == LV_OK)
        run_children(pending);
    else
        end(pending);
}
