/* The objects of the simulated store: a generated table, mapped from disk, and what clients wrote since. */
#pragma once

#include "core/base/buf.h"

/* One entry of the file `records`, which is sorted by key. tests/bench/table.py writes it. */
typedef struct sim_record {
    uint64_t key_at; /* in the file `keys` */
    int64_t body_at; /* in the file `bodies`; negative for an object of zeros */
    int64_t size;
    uint32_t modified_s;
    uint16_t key_size;
    uint16_t garbage;
} sim_record;

typedef struct sim_object {
    lv_str key;
    const char *body; /* NULL for an object of zeros */
    int64_t size, modified_s;
    char etag[33];
} sim_object;

typedef struct sim_bucket {
    const sim_record *records;
    size_t count, last_found;
    lv_str keys, bodies;
    char *gone; /* a flag for each record */
    LV_ARRAY(sim_object) written;
} sim_bucket;

/* A position in key order. Any change to the bucket ends it. */
typedef struct sim_cursor {
    size_t record, written;
} sim_cursor;

/* False, with errno set, if a file cannot be mapped. The bucket lasts as long as the process. */
LV_MUST_USE bool sim_bucket_open(sim_bucket *bucket, const char *directory);
/* To the first key that is not below `key`. */
sim_cursor sim_bucket_seek(sim_bucket *bucket, lv_str key);
/* Objects that these two return borrow from the bucket. */
bool sim_bucket_next(const sim_bucket *bucket, sim_cursor *cursor, sim_object *object);
bool sim_bucket_find(sim_bucket *bucket, lv_str key, sim_object *object);
sim_object sim_bucket_put(sim_bucket *bucket, lv_str key, lv_str body);
void sim_bucket_delete(sim_bucket *bucket, lv_str key);
/* Appends a byte for each record: 1 if an object has its key now, else 0. */
void sim_bucket_add_presence(sim_bucket *bucket, lv_buf *out);
