#include "storage/remote/steps.h"

#include "core/base/location.h"
#include "storage/system.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define LARGEST_READ ((size_t)UINT32_MAX)

bool lv_remote_job_refuse(lv_remote_job *job, lv_code code, const char *format, ...)
{
    job->refusal = (lv_refusal){.code = code};
    va_list args;
    va_start(args, format);
    vsnprintf(job->refusal.text, sizeof job->refusal.text, format, args);
    va_end(args);
    return false;
}

lv_refusal lv_remote_job_explain(lv_remote_job *job, const lv_http_reply *reply)
{
    lv_code code = lv_http_status_code(reply->status);
    /* An error inside a 200 struck after the store had accepted the request. */
    lv_refusal refusal = {.code = code == LV_OK ? LV_TRANSIENT : code,
                          .blame = reply->status == 401 ? LV_BLAME_CREDENTIAL : LV_BLAME_OBJECT};
    job->store->dialect->explain(job, reply, &refusal);
    if (!refusal.text[0] && refusal.code == LV_NOT_FOUND)
        snprintf(refusal.text, sizeof refusal.text, "not found");
    else if (!refusal.text[0])
        snprintf(refusal.text, sizeof refusal.text, "the store answered HTTP %d", reply->status);
    return refusal;
}

void lv_remote_job_describe(const lv_remote_job *job, lv_refusal *refusal, lv_str name, lv_str message)
{
    const lv_credential *held = lv_keyring_held(job->store->keyring);
    lv_str token = lv_buf_str(&held->token);
    lv_str signature = lv_str_from(token, lv_str_find(token, LV_STR("sig=")));
    lv_str_take_until(&signature, '=');
    lv_str secrets[] = {lv_buf_str(&held->secret), token, lv_str_take_until(&signature, '&')};
    lv_buf text = {0};
    lv_add_server_text(&text, name, secrets, LV_COUNT(secrets));
    snprintf(refusal->name, sizeof refusal->name, "%s", lv_buf_cstr(&text));
    if (message.size && !lv_str_equal(name, message)) {
        lv_buf_add(&text, name.size ? LV_STR(": ") : LV_STR(""));
        lv_add_server_text(&text, message, secrets, LV_COUNT(secrets));
    }
    snprintf(refusal->text, sizeof refusal->text, "%s%s", refusal->code == LV_NOT_FOUND ? "not found: " : "",
             lv_buf_cstr(&text));
    if (text.size == 0)
        refusal->text[0] = '\0';
    lv_buf_release(&text);
}

void lv_remote_job_add_key(const lv_remote_job *job, lv_buf *url, lv_str path, const char *also_plain)
{
    lv_percent_encode(url, job->store->root, also_plain);
    lv_percent_encode(url, path, also_plain);
}

lv_str lv_remote_job_key(lv_remote_job *job, lv_str path)
{
    lv_buf *key = &job->store->scratch;
    lv_buf_set(key, job->store->root);
    lv_buf_add(key, path);
    return lv_buf_str(key);
}

int64_t lv_remote_job_signing_time(const lv_remote_job *job)
{
    return lv_wall_ms() + job->store->clock_offset_ms;
}

void *lv_remote_job_state(lv_remote_job *job, size_t size, void (*release)(void *state))
{
    if (!job->state) {
        job->state = lv_alloc(1, size);
        job->release_state = release;
    }
    return job->state;
}

void lv_step_ask_for_range(lv_remote_job *job, const char *header)
{
    lv_request *request = job->request;
    job->call.options.reply_limit = LARGEST_READ;
    if (request->data.capacity > job->call.reply.body.capacity) {
        lv_buf_release(&job->call.reply.body);
        job->call.reply.body = request->data;
        job->call.reply.body.size = 0;
        request->data = (lv_buf){0};
    }
    if (request->length <= 0)
        return;
    char range[64];
    snprintf(range, sizeof range, "bytes=%" PRId64 "-%" PRIu64, request->offset,
             (uint64_t)request->offset + (uint64_t)request->length - 1);
    lv_http_add_header(&job->call.request, header, lv_str_of(range));
}

/* Content-Range reads "bytes FIRST-LAST/TOTAL". */
static bool holds_the_range(const lv_request *request, const lv_http_reply *reply)
{
    lv_str range = lv_http_reply_header(reply, "content-range");
    int64_t first, last, total, size = (int64_t)reply->body.size;
    return lv_str_take_prefix(&range, LV_STR("bytes ")) &&
           lv_str_to_int(lv_str_take_until(&range, '-'), &first) &&
           lv_str_to_int(lv_str_take_until(&range, '/'), &last) && first == request->offset &&
           last >= first - 1 && last - first == size - 1 && size <= request->length &&
           (size == request->length || (lv_str_to_int(range, &total) && total >= 0 && total - 1 == last));
}

static void keep_only_the_range(const lv_request *request, lv_buf *body)
{
    lv_str part =
        lv_str_first(lv_str_from(lv_buf_str(body), (size_t)request->offset), (size_t)request->length);
    if (part.size)
        memmove(body->data, part.data, part.size);
    body->size = part.size;
}

bool lv_step_read_contents(lv_remote_job *job)
{
    lv_request *request = job->request;
    lv_http_reply *reply = &job->call.reply;
    if (reply->status == 206 && !holds_the_range(request, reply))
        return lv_remote_job_refuse(job, LV_TRANSIENT, "the reply holds other bytes than were asked for");
    if (reply->status != 206 && !lv_http_reply_header(reply, "content-length").size &&
        !lv_http_reply_header(reply, "transfer-encoding").size)
        return lv_remote_job_refuse(job, LV_FAILED,
                                    "the reply states no length, so it may have been cut short");
    if (reply->status != 206 && request->length > 0)
        keep_only_the_range(request, &reply->body);
    if (!lv_http_date_parse(lv_http_reply_header(reply, "last-modified"), &request->modified_ms))
        request->modified_ms = lv_wall_ms(); /* unknown counts as new */
    lv_buf_release(&request->data);
    request->data = reply->body;
    reply->body = (lv_buf){0};
    return true;
}

bool lv_step_tolerate_range_past_end(lv_remote_job *job)
{
    return job->call.reply.status == 416 && job->request->length > 0;
}

void lv_step_ask_only_if_absent(lv_remote_job *job)
{
    job->call.options.once = job->request->only_if_absent;
    if (job->request->only_if_absent)
        lv_http_add_header(&job->call.request, "if-none-match", LV_STR("*"));
}

bool lv_refusal_is_absence(const lv_refusal *refusal)
{
    return refusal->code == LV_NOT_FOUND && refusal->blame == LV_BLAME_OBJECT;
}

bool lv_step_tolerate_absence(lv_remote_job *job)
{
    /* A bare 404 may come from a proxy, or from a server that is no object store. */
    return lv_refusal_is_absence(&job->refusal) && job->refusal.name[0];
}

bool lv_refusal_is(const lv_refusal *refusal, const char *names)
{
    for (lv_str rest = lv_str_of(names); rest.size;)
        if (lv_str_is(lv_str_take_until(&rest, ' '), refusal->name))
            return true;
    return false;
}

void lv_refusal_interpret(lv_refusal *refusal, const lv_meaning *meanings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (lv_refusal_is(refusal, meanings[i].names)) {
            refusal->code = meanings[i].code;
            refusal->blame = meanings[i].blame;
        }
    }
}

bool lv_step_read_head(lv_remote_job *job, lv_object *object)
{
    const lv_http_reply *reply = &job->call.reply;
    *object = (lv_object){.path = job->object.path, .kind = lv_kind_of_key(job->store, job->object.path)};
    return (lv_str_to_int(lv_http_reply_header(reply, "content-length"), &object->size) &&
            lv_http_date_parse(lv_http_reply_header(reply, "last-modified"), &object->modified_ms)) ||
           lv_remote_job_refuse(job, LV_FAILED, "the reply lacks the object's size or time");
}

lv_object_kind lv_kind_of_key(const lv_remote *store, lv_str path)
{
    bool marker = lv_str_ends(path, LV_STR("/")) || lv_str_ends(path, LV_STR("_$folder$"));
    return marker || !lv_path_is_confined(path) || lv_remote_is_alias(store, path) ? LV_OBJECT_SPECIAL
                                                                                   : LV_OBJECT_FILE;
}
