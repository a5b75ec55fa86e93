/* objects.list. Soft-deleted objects come only in a listing of their own, so a listing of versions has two
 * passes, and its tokens begin with a letter that says which. */
#include "core/base/time.h"
#include "storage/gcs/dialect.h"
#include "storage/remote/page.h"

#define FIELDS "kind,nextPageToken,prefixes,items(name,size,updated,storageClass%s)"
#define VERSION_FIELDS ",generation,timeDeleted,softDeleteTime"

enum { VERSIONS_PASS = 'v', SOFT_DELETED_PASS = 's' };

static bool in_soft_deleted_pass(const lv_list_options *list)
{
    return list->versions && list->token.size && list->token.data[0] == SOFT_DELETED_PASS;
}

static void build(lv_job *job)
{
    const lv_list_options *list = &job->request->list;
    lv_http_request *request = &job->call.request;
    lv_buf_printf(&request->url, "%s/o?prettyPrint=false&fields=" FIELDS, lv_gcs_of(job)->bucket_url.data,
                  list->versions ? VERSION_FIELDS : "");
    lv_http_add_query(request, "prefix", lv_job_key(job, job->request->path));
    if (list->delimiter)
        lv_http_add_query(request, "delimiter", (lv_str){&list->delimiter, 1});
    int keys = list->max_keys > 0 ? LV_MIN(list->max_keys, LV_GCS_PAGE) : LV_GCS_PAGE;
    lv_http_add_query(request, "maxResults", lv_str_of(lv_decimal_text(keys).text));
    if (list->after.size)
        lv_http_add_query(request, "startOffset", lv_job_key(job, list->after));
    if (list->versions)
        lv_http_add_query(request, in_soft_deleted_pass(list) ? "softDeleted" : "versions", LV_STR("true"));
    lv_str token = lv_str_from(list->token, list->versions ? 1 : 0);
    if (token.size)
        lv_http_add_query(request, "pageToken", token);
    job->call.options.reply_limit = LV_PAGE_REPLY_LIMIT;
}

/* Emulators write the year 1 for a time that is not set. */
static bool has_time(json_object *item, const char *key)
{
    int64_t ms;
    return lv_time_parse(lv_json_get_str(item, key), &ms) && ms > 0;
}

static bool pack_item(lv_job *job, json_object *item)
{
    const lv_list_options *list = &job->request->list;
    lv_object object;
    if (!lv_gcs_describe(item, &object))
        return lv_job_refuse(job, LV_FAILED, "an entry of the listing lacks its name, size or time");
    if (list->versions) {
        object.version = lv_json_get_str(item, "generation");
        object.kind = has_time(item, "softDeleteTime") ? LV_OBJECT_SOFT_DELETED
                      : has_time(item, "timeDeleted")  ? LV_OBJECT_OLD_VERSION
                                                       : LV_OBJECT_FILE;
    }
    if (!in_soft_deleted_pass(list) || object.kind == LV_OBJECT_SOFT_DELETED)
        lv_object_pack(&job->request->data, &object);
    return true;
}

static void write_token(lv_request *request, lv_str token)
{
    bool second_pass = in_soft_deleted_pass(&request->list);
    request->next_token.size = 0;
    if (request->list.versions && (token.size || !second_pass))
        lv_buf_add_byte(&request->next_token, token.size && !second_pass ? VERSIONS_PASS : SOFT_DELETED_PASS);
    lv_buf_add(&request->next_token, token);
}

static bool pack_page(lv_job *job, json_object *page)
{
    lv_request *request = job->request;
    json_object *items = lv_json_get_array(page, "items"), *prefixes = lv_json_get_array(page, "prefixes");
    if (!lv_str_is(lv_json_get_str(page, "kind"), "storage#objects"))
        return lv_job_refuse(job, LV_TRANSIENT, "the reply is not a listing");
    request->data.size = 0;
    for (size_t i = 0; i < lv_json_length(items); i++)
        if (!pack_item(job, json_object_array_get_idx(items, i)))
            return false;
    for (size_t i = 0; i < lv_json_length(prefixes) && !in_soft_deleted_pass(&request->list); i++)
        lv_object_pack(&request->data,
                       &(lv_object){.path = lv_json_as_str(json_object_array_get_idx(prefixes, i)),
                                    .kind = LV_OBJECT_PREFIX});
    write_token(request, lv_json_get_str(page, "nextPageToken"));
    return lv_page_settle(job, false);
}

static bool read_page(lv_job *job)
{
    json_object *page = lv_gcs_read_json(job);
    bool ok = page && pack_page(job, page);
    json_object_put(page);
    return ok;
}

/* A bucket without soft delete refuses to list what that would have kept. */
static bool tolerate_no_soft_delete(lv_job *job)
{
    const lv_list_options *list = &job->request->list;
    job->request->data.size = job->request->next_token.size = 0;
    return in_soft_deleted_pass(list) && list->token.size == 1 && job->call.reply.status == 400;
}

const lv_step lv_gcs_list = {"storage.objects.list", build, .read = read_page,
                             .tolerate = tolerate_no_soft_delete};
