#include "bucket.h"

#include "storage/auth/crypto.h"
#include "storage/system.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The keys of a batch tend to be in order, so a search first tries this many records after the last. */
enum { NEARBY = 16 };

static bool map_file(const char *directory, const char *name, lv_str *contents)
{
    lv_buf path = {0};
    lv_buf_printf(&path, "%s/%s", directory, name);
    int fd = open(lv_buf_cstr(&path), O_RDONLY);
    lv_buf_release(&path);
    if (fd < 0)
        return false;
    struct stat status;
    void *data = fstat(fd, &status) == 0
                     ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0)
                     : MAP_FAILED;
    close(fd);
    if (data != MAP_FAILED)
        *contents = (lv_str){data, (size_t)status.st_size};
    return data != MAP_FAILED;
}

bool sim_bucket_open(sim_bucket *bucket, const char *directory)
{
    lv_str records;
    *bucket = (sim_bucket){0};
    if (!map_file(directory, "records", &records) || !map_file(directory, "keys", &bucket->keys) ||
        !map_file(directory, "bodies", &bucket->bodies))
        return false;
    bucket->records = (const void *)records.data;
    bucket->count = records.size / sizeof *bucket->records;
    bucket->gone = lv_alloc(bucket->count, 1);
    return true;
}

static lv_str key_of(const sim_bucket *bucket, size_t index)
{
    return (lv_str){bucket->keys.data + bucket->records[index].key_at, bucket->records[index].key_size};
}

static size_t seek_record(sim_bucket *bucket, lv_str key)
{
    size_t low = bucket->last_found, high = low + NEARBY;
    if (high >= bucket->count || lv_str_compare(key_of(bucket, low), key) > 0 ||
        lv_str_compare(key_of(bucket, high), key) < 0) {
        low = 0;
        high = bucket->count;
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (lv_str_compare(key_of(bucket, middle), key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return bucket->last_found = low;
}

/* Clients write only a few commits and directory markers. */
static size_t seek_written(const sim_bucket *bucket, lv_str key)
{
    size_t at = 0;
    while (at < bucket->written.count && lv_str_compare(bucket->written.items[at].key, key) < 0)
        at++;
    return at;
}

sim_cursor sim_bucket_seek(sim_bucket *bucket, lv_str key)
{
    return (sim_cursor){seek_record(bucket, key), seek_written(bucket, key)};
}

bool sim_bucket_next(const sim_bucket *bucket, sim_cursor *cursor, sim_object *object)
{
    const char *present = memchr(bucket->gone + cursor->record, 0, bucket->count - cursor->record);
    cursor->record = present ? (size_t)(present - bucket->gone) : bucket->count;
    if (cursor->written < bucket->written.count) {
        *object = bucket->written.items[cursor->written];
        if (!present || lv_str_compare(object->key, key_of(bucket, cursor->record)) < 0) {
            cursor->written++;
            return true;
        }
    }
    if (!present)
        return false;
    const sim_record *record = &bucket->records[cursor->record];
    *object = (sim_object){.key = key_of(bucket, cursor->record++),
                           .body = record->body_at < 0 ? NULL : bucket->bodies.data + record->body_at,
                           .size = record->size,
                           .modified_s = record->modified_s,
                           .etag = "0123456789abcdef0123456789abcdef"};
    return true;
}

bool sim_bucket_find(sim_bucket *bucket, lv_str key, sim_object *object)
{
    sim_cursor cursor = sim_bucket_seek(bucket, key);
    return sim_bucket_next(bucket, &cursor, object) && lv_str_equal(object->key, key);
}

void sim_bucket_delete(sim_bucket *bucket, lv_str key)
{
    sim_cursor at = sim_bucket_seek(bucket, key);
    if (at.record < bucket->count && lv_str_equal(key_of(bucket, at.record), key))
        bucket->gone[at.record] = 1;
    if (at.written == bucket->written.count || !lv_str_equal(bucket->written.items[at.written].key, key))
        return;
    sim_object *object = &bucket->written.items[at.written];
    free((void *)object->key.data);
    free((void *)object->body);
    memmove(object, object + 1, (--bucket->written.count - at.written) * sizeof *object);
}

sim_object sim_bucket_put(sim_bucket *bucket, lv_str key, lv_str body)
{
    sim_object object = {.key = {lv_str_dup(key), key.size},
                         .body = lv_str_dup(body),
                         .size = (int64_t)body.size,
                         .modified_s = lv_wall_ms() / 1000};
    /* AWS's Java client checks the tag against what it sent. */
    lv_digest md5 = lv_md5(body);
    lv_buf hex = {0};
    lv_buf_add_hex(&hex, lv_digest_str(&md5));
    memcpy(object.etag, hex.data, sizeof object.etag - 1);
    lv_buf_release(&hex);

    sim_bucket_delete(bucket, key);
    size_t at = seek_written(bucket, key);
    LV_PUSH(bucket->written, object);
    sim_object *place = &bucket->written.items[at];
    memmove(place + 1, place, (bucket->written.count - 1 - at) * sizeof *place);
    return *place = object;
}

void sim_bucket_add_presence(sim_bucket *bucket, lv_buf *out)
{
    char *present = lv_buf_reserve(out, bucket->count);
    out->size += bucket->count;
    for (size_t i = 0; i < bucket->count; i++)
        present[i] = (char)!bucket->gone[i];
    for (size_t i = 0; i < bucket->written.count; i++) {
        size_t at = seek_record(bucket, bucket->written.items[i].key);
        if (at < bucket->count && lv_str_equal(key_of(bucket, at), bucket->written.items[i].key))
            present[at] = 1;
    }
}
