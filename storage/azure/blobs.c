/* Calls on blobs and directories, and on the account's settings. */
#include "storage/azure/dialect.h"
#include "storage/remote/multipart.h"
#include "storage/xml/tree.h"

static void address(lv_remote_job *job, lv_str container_url, const lv_object *object,
                    lv_http_request *request)
{
    lv_buf_set(&request->url, container_url);
    lv_buf_add_byte(&request->url, '/');
    lv_remote_job_add_key(job, &request->url, object->path, "/");
    lv_str version = object->version;
    bool snapshot = lv_str_take_prefix(&version, LV_STR(LV_AZURE_SNAPSHOT));
    if (object->version.size)
        lv_http_add_query(request, snapshot ? "snapshot" : "versionid", version);
}

static lv_http_request *call_blob(lv_remote_job *job, const char *method)
{
    job->call.request.method = method;
    address(job, lv_azure_of(job)->blob_url, &job->object, &job->call.request);
    return &job->call.request;
}

static void build_read(lv_remote_job *job)
{
    call_blob(job, "GET");
    lv_step_ask_for_range(job, "x-ms-range");
}

const lv_step lv_azure_read = {LV_AZURE_READER, build_read, .read = lv_step_read_contents,
                               .tolerate = lv_step_tolerate_range_past_end};

static void build_write(lv_remote_job *job)
{
    lv_http_request *request = call_blob(job, "PUT");
    request->body = job->request->body;
    lv_http_add_header(request, "x-ms-blob-type", LV_STR("BlockBlob"));
    lv_step_ask_only_if_absent(job);
}

const lv_step lv_azure_write = {LV_AZURE_WRITER, .build = build_write};

static void build_head(lv_remote_job *job)
{
    call_blob(job, "HEAD");
}

static bool is_folder(const lv_http_reply *reply)
{
    return lv_str_equal_nocase(lv_http_reply_header(reply, "x-ms-meta-hdi_isfolder"), LV_STR("true")) ||
           lv_str_is(lv_http_reply_header(reply, "x-ms-resource-type"), "directory");
}

static bool read_stat(lv_remote_job *job)
{
    const lv_http_reply *reply = &job->call.reply;
    lv_object object;
    if (!lv_step_read_head(job, &object))
        return false;
    if (is_folder(reply))
        object.kind = lv_azure_of(job)->hierarchical ? LV_OBJECT_DIRECTORY : LV_OBJECT_SPECIAL;
    lv_str tier = lv_http_reply_header(reply, "x-ms-access-tier");
    if (!lv_str_is(tier, "Hot"))
        object.storage_class = tier;
    if (lv_http_reply_header(reply, "x-ms-archive-status").size)
        object.thaw = LV_THAW_PENDING;
    lv_object_pack(&job->request->data, &object);
    return true;
}

const lv_step lv_azure_stat = {LV_AZURE_READER, build_head, .read = read_stat};

static void build_delete(lv_remote_job *job)
{
    call_blob(job, "DELETE");
}

const lv_step lv_azure_delete = {LV_AZURE_DELETER, build_delete, .tolerate = lv_step_tolerate_absence,
                                 .version_permission = LV_AZURE_PURGER};

static void build_delete_part(lv_remote_job *job, const lv_object *object, lv_http_request *part)
{
    address(job, lv_azure_of(job)->blob_url, object, part);
    lv_azure_sign(job, part);
}

static void build_delete_batch(lv_remote_job *job)
{
    lv_azure_call_container(job, "POST", "container", "batch");
    lv_multipart_build(job, build_delete_part);
}

const lv_step lv_azure_delete_batch = {LV_AZURE_DELETER, build_delete_batch, .read = lv_multipart_read,
                                       .tolerate = lv_multipart_fall_back,
                                       .version_permission = LV_AZURE_PURGER};

static void build_delete_directory(lv_remote_job *job)
{
    lv_http_request *request = &job->call.request;
    request->method = "DELETE";
    address(job, lv_azure_of(job)->dfs_url, &job->object, request);
    lv_http_add_query(request, "recursive", LV_STR("false"));
    lv_http_add_header(request, "if-match", lv_buf_str(job->state));
}

static const lv_step delete_directory = {LV_AZURE_DELETER, build_delete_directory,
                                         .tolerate = lv_step_tolerate_absence};

static void release_etag(void *etag)
{
    lv_buf_release(etag);
}

/* The call that deletes a directory would delete a file of that name as well. */
static bool read_directory(lv_remote_job *job)
{
    if (!lv_azure_of(job)->hierarchical || !is_folder(&job->call.reply))
        return lv_remote_job_refuse(job, LV_CONFLICT, "not a directory");
    lv_buf_set(lv_remote_job_state(job, sizeof(lv_buf), release_etag),
               lv_http_reply_header(&job->call.reply, "etag"));
    job->next = &delete_directory;
    return true;
}

const lv_step lv_azure_remove_directory = {LV_AZURE_READER, build_head, .read = read_directory,
                                           .tolerate = lv_step_tolerate_absence};

static lv_http_request *call_set_tier(lv_remote_job *job, lv_str tier)
{
    lv_http_request *request = call_blob(job, "PUT");
    lv_http_add_query(request, "comp", LV_STR("tier"));
    lv_http_add_header(request, "x-ms-access-tier", tier.size ? tier : LV_STR("Hot"));
    return request;
}

static void build_set_class(lv_remote_job *job)
{
    call_set_tier(job, job->request->tier.storage_class);
}

const lv_step lv_azure_set_class = {LV_AZURE_WRITER, .build = build_set_class};

/* Azure's only other priority is faster and much dearer, so both speeds get the standard one. */
static void build_thaw(lv_remote_job *job)
{
    lv_http_add_header(call_set_tier(job, LV_STR("Hot")), "x-ms-rehydrate-priority", LV_STR("Standard"));
}

static bool tolerate_thaw(lv_remote_job *job)
{
    return lv_refusal_is(&job->refusal, "BlobBeingRehydrated");
}

const lv_step lv_azure_thaw = {LV_AZURE_WRITER, build_thaw, .tolerate = tolerate_thaw};

static void build_service_properties(lv_remote_job *job)
{
    lv_buf_printf(&job->call.request.url, "%.*s/?restype=service&comp=properties",
                  LV_STR_ARG(lv_azure_of(job)->endpoint));
}

static bool read_service_properties(lv_remote_job *job)
{
    lv_afterlife *afterlife = job->state;
    lv_arena arena = {0};
    const lv_xml *document = lv_xml_parse(&arena, lv_buf_str(&job->call.reply.body));
    int64_t days;
    if (lv_str_is(lv_xml_text(document, "DeleteRetentionPolicy/Enabled"), "true") &&
        lv_str_to_int(lv_xml_text(document, "DeleteRetentionPolicy/Days"), &days))
        afterlife->soft_delete_days = (int)days;
    afterlife->known = lv_xml_is(document, "StorageServiceProperties");
    lv_arena_release(&arena);
    return true;
}

/* Only the management API tells whether versioning is on, but listed blobs give it away. */
lv_afterlife lv_azure_afterlife(lv_store *store)
{
    static const lv_step step = {"blobServices/read", build_service_properties,
                                 .read = read_service_properties};
    lv_afterlife afterlife = lv_remote_ask_afterlife(store, &step);
    afterlife.versioning = ((lv_azure *)store)->versioning;
    afterlife.known = afterlife.known || afterlife.versioning;
    return afterlife;
}
