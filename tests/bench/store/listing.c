#include "listing.h"

#include "core/base/location.h"
#include "core/base/time.h"
#include "storage/auth/crypto.h"

#include <inttypes.h>

enum { PAGE = 1000, TAILS = 7 };

typedef struct page {
    lv_buf prefix, delimiter;
    lv_buf from; /* the least key that the rest of the listing can hold */
    lv_buf directories;
    int64_t limit, count;
    bool escaped, truncated;
    /* What follows the key in an entry. A table's data files have few distinct sizes and times. */
    struct {
        sim_object of;
        lv_buf text;
    } tails[TAILS];
} page;

static void read_query(page *p, const sim_request *request)
{
    lv_buf text = {0};
    sim_request_parameter(request, "prefix", &p->prefix);
    sim_request_parameter(request, "delimiter", &p->delimiter);
    p->escaped = sim_request_parameter(request, "encoding-type", NULL);
    sim_request_parameter(request, "max-keys", &text);
    if (!lv_str_to_int(lv_buf_str(&text), &p->limit) || p->limit > PAGE)
        p->limit = PAGE;
    bool resumed = sim_request_parameter(request, "continuation-token", &text) &&
                   lv_base64_decode(&p->from, lv_buf_str(&text));
    if (!resumed && sim_request_parameter(request, "start-after", &p->from))
        lv_buf_add_byte(&p->from, '\0');
    if (lv_str_compare(lv_buf_str(&p->from), lv_buf_str(&p->prefix)) < 0)
        lv_buf_set(&p->from, lv_buf_str(&p->prefix));
    lv_buf_release(&text);
}

/* In a generated key only the equals sign needs escaping in a URL, and nothing does in XML. */
static void add_key(const page *p, lv_buf *out, lv_str key)
{
    for (size_t at; p->escaped && (at = lv_str_find_byte(key, '=')) != LV_NOWHERE;) {
        lv_buf_add(out, lv_str_first(key, at));
        lv_buf_add(out, LV_STR("%3D"));
        key = lv_str_from(key, at + 1);
    }
    lv_buf_add(out, key);
}

static void add_object(page *p, lv_buf *out, const sim_object *object)
{
    size_t slot = (size_t)object->modified_s % TAILS;
    sim_object *last = &p->tails[slot].of;
    lv_buf *tail = &p->tails[slot].text;
    if (last->modified_s != object->modified_s || last->size != object->size || last->body != object->body) {
        *last = *object;
        tail->size = 0;
        lv_buf_printf(tail,
                      "</Key><LastModified>%s</LastModified><ETag>&quot;%s&quot;</ETag><Size>%" PRId64
                      "</Size><StorageClass>STANDARD</StorageClass></Contents>",
                      lv_time_rfc3339(object->modified_s * LV_SECOND).text, object->etag, object->size);
    }
    lv_buf_add(out, LV_STR("<Contents><Key>"));
    add_key(p, out, object->key);
    lv_buf_add(out, lv_buf_str(tail));
}

/* The key up to and with the first delimiter after the prefix; empty if there is none. */
static lv_str directory_of(const page *p, lv_str key)
{
    size_t at = p->delimiter.size ? lv_str_find(lv_str_from(key, p->prefix.size), lv_buf_str(&p->delimiter))
                                  : LV_NOWHERE;
    return lv_str_first(key, at == LV_NOWHERE ? 0 : p->prefix.size + at + p->delimiter.size);
}

static void add_entries(page *p, sim_bucket *bucket, lv_buf *out)
{
    sim_cursor cursor = sim_bucket_seek(bucket, lv_buf_str(&p->from));
    sim_object object;
    while (sim_bucket_next(bucket, &cursor, &object) && lv_str_starts(object.key, lv_buf_str(&p->prefix))) {
        if ((p->truncated = p->count >= p->limit)) {
            lv_buf_set(&p->from, object.key);
            return;
        }
        p->count++;
        lv_str directory = directory_of(p, object.key);
        if (!directory.size) {
            add_object(p, out, &object);
            continue;
        }
        lv_buf_add(&p->directories, LV_STR("<CommonPrefixes><Prefix>"));
        add_key(p, &p->directories, directory);
        lv_buf_add(&p->directories, LV_STR("</Prefix></CommonPrefixes>"));
        lv_buf_set(&p->from, directory);
        lv_buf_add_byte(&p->from, '\xff');
        cursor = sim_bucket_seek(bucket, lv_buf_str(&p->from));
    }
}

static void release(page *p)
{
    lv_buf_release(&p->prefix);
    lv_buf_release(&p->delimiter);
    lv_buf_release(&p->from);
    lv_buf_release(&p->directories);
    for (size_t i = 0; i < TAILS; i++)
        lv_buf_release(&p->tails[i].text);
}

static void add_heading(const page *p, lv_buf *out)
{
    lv_buf_add(out, LV_STR("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<ListBucketResult "
                           "xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\"><Name>lake</Name><Prefix>"));
    add_key(p, out, lv_buf_str(&p->prefix));
    lv_buf_add(out, LV_STR("</Prefix>"));
    if (p->truncated) {
        lv_buf_add(out, LV_STR("<NextContinuationToken>"));
        lv_base64_encode(out, lv_buf_str(&p->from));
        lv_buf_add(out, LV_STR("</NextContinuationToken>"));
    }
    lv_buf_printf(
        out, "<KeyCount>%" PRId64 "</KeyCount><MaxKeys>%" PRId64 "</MaxKeys>%s<IsTruncated>%s</IsTruncated>",
        p->count, p->limit, p->escaped ? "<EncodingType>url</EncodingType>" : "",
        p->truncated ? "true" : "false");
}

void sim_list(sim_bucket *bucket, const sim_request *request, lv_buf *out)
{
    page p = {0};
    lv_buf heading = {0};
    read_query(&p, request);
    add_entries(&p, bucket, out);
    lv_buf_add(out, lv_buf_str(&p.directories));
    lv_buf_add(out, LV_STR("</ListBucketResult>"));
    /* As on S3, the count and the token come before the entries. */
    add_heading(&p, &heading);
    lv_buf_reserve(out, heading.size);
    memmove(out->data + heading.size, out->data, out->size);
    memcpy(out->data, heading.data, heading.size);
    out->size += heading.size;
    lv_buf_release(&heading);
    release(&p);
}
