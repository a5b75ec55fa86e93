/* A thread hands back only a manifest that it decoded whole. Any other is decoded again by the caller, who so
 * meets its damage, or its great size, exactly as it would with no threads. */
#include "core/iceberg/read/decoders.h"

#include <assert.h>
#include <pthread.h>

enum {
    MOST_THREADS = 8,
    SLOTS = 4 * MOST_THREADS,
    BYTES_AHEAD = 12 << 20, /* of manifests as they are stored; most writers end one at 8 MiB */
    LARGEST_EXPANSION = 16, /* of a manifest into its files, which are held until it is taken */
};

typedef struct slot {
    lv_buf contents;
    const lv_iceberg_manifest *listed;
    bool is_busy, is_decoded;
    lv_buf files; /* packed */
} slot;

struct lv_iceberg_decoders {
    slot slots[SLOTS]; /* a ring */
    size_t taken, bytes_ahead;
    lv_avro_reader reader; /* the caller's */
    pthread_t threads[MOST_THREADS];
    size_t thread_count;

    /* Guards what follows, and is_busy. The rest of a busy slot is its thread's. */
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_result;
    size_t added, begun;
    bool closing;
};

static bool is_too_large(const slot *each)
{
    return each->files.size > each->contents.size * LARGEST_EXPANSION;
}

static void keep_file(void *context, const lv_iceberg_file *file)
{
    slot *into = context;
    if (is_too_large(into))
        return;
    lv_buf_add_varint(&into->files, file->kind);
    lv_buf_add_zigzag(&into->files, file->size);
    lv_buf_add_zigzag(&into->files, file->rows);
    lv_buf_add_varint(&into->files, file->location.size);
    lv_buf_add(&into->files, file->location);
}

static void visit_kept_files(lv_str packed, lv_iceberg_file_visitor visit, void *context)
{
    lv_iceberg_file file = {0};
    uint64_t kind, size;
    while (lv_str_take_varint(&packed, &kind) && lv_str_take_zigzag(&packed, &file.size) &&
           lv_str_take_zigzag(&packed, &file.rows) && lv_str_take_varint(&packed, &size) &&
           lv_str_take_bytes(&packed, size, &file.location)) {
        file.kind = (lv_iceberg_file_kind)kind;
        visit(context, &file);
    }
    assert(packed.size == 0);
}

/* With the lock held: decodes the next manifest that nobody has begun, or else waits for that change. */
static void decode_or_wait(lv_iceberg_decoders *self, lv_avro_reader *reader, pthread_cond_t *change)
{
    if (self->begun == self->added) {
        pthread_cond_wait(change, &self->lock);
        return;
    }
    slot *next = &self->slots[self->begun++ % SLOTS];
    next->is_busy = true;
    pthread_mutex_unlock(&self->lock);
    lv_error ignored;
    bool is_whole = lv_iceberg_read_manifest(reader, lv_buf_str(&next->contents), next->listed, keep_file,
                                             next, &ignored);
    next->is_decoded = is_whole && !is_too_large(next);
    pthread_mutex_lock(&self->lock);
    next->is_busy = false;
    pthread_cond_signal(&self->has_result);
}

static void *decode_until_closed(void *context)
{
    lv_iceberg_decoders *self = context;
    lv_avro_reader reader = {0};
    pthread_mutex_lock(&self->lock);
    while (!self->closing)
        decode_or_wait(self, &reader, &self->has_work);
    pthread_mutex_unlock(&self->lock);
    lv_avro_reader_release(&reader);
    return NULL;
}

lv_iceberg_decoders *lv_iceberg_decoders_new(size_t threads)
{
    lv_iceberg_decoders *self = LV_NEW(lv_iceberg_decoders);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->has_work, NULL);
    pthread_cond_init(&self->has_result, NULL);
    while (self->thread_count < LV_MIN(threads, MOST_THREADS) &&
           pthread_create(&self->threads[self->thread_count], NULL, decode_until_closed, self) == 0)
        self->thread_count++;
    return self;
}

static void empty(slot *each)
{
    lv_buf_release(&each->contents);
    lv_buf_release(&each->files);
    *each = (slot){0};
}

void lv_iceberg_decoders_destroy(lv_iceberg_decoders **decoders)
{
    lv_iceberg_decoders *self = *decoders;
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->closing = true;
    pthread_cond_broadcast(&self->has_work);
    pthread_mutex_unlock(&self->lock);
    for (size_t i = 0; i < self->thread_count; i++)
        pthread_join(self->threads[i], NULL);
    for (size_t i = 0; i < SLOTS; i++)
        empty(&self->slots[i]);
    lv_avro_reader_release(&self->reader);
    pthread_cond_destroy(&self->has_result);
    pthread_cond_destroy(&self->has_work);
    pthread_mutex_destroy(&self->lock);
    free(self);
    *decoders = NULL;
}

bool lv_iceberg_decoders_have_room(const lv_iceberg_decoders *decoders)
{
    size_t most = decoders->thread_count ? SLOTS : 1;
    return decoders->added - decoders->taken < most && decoders->bytes_ahead < BYTES_AHEAD;
}

void lv_iceberg_decoders_add(lv_iceberg_decoders *decoders, lv_str contents,
                             const lv_iceberg_manifest *listed)
{
    assert(lv_iceberg_decoders_have_room(decoders));
    slot *next = &decoders->slots[decoders->added % SLOTS];
    lv_buf_add(&next->contents, contents);
    next->listed = listed;
    decoders->bytes_ahead += contents.size;
    pthread_mutex_lock(&decoders->lock);
    decoders->added++;
    pthread_cond_signal(&decoders->has_work);
    pthread_mutex_unlock(&decoders->lock);
}

size_t lv_iceberg_decoders_next_size(const lv_iceberg_decoders *decoders)
{
    return decoders->slots[decoders->taken % SLOTS].contents.size;
}

bool lv_iceberg_decoders_take(lv_iceberg_decoders *decoders, lv_iceberg_file_visitor visit, void *context,
                              lv_error *err)
{
    assert(decoders->taken < decoders->added);
    slot *oldest = &decoders->slots[decoders->taken++ % SLOTS];
    pthread_mutex_lock(&decoders->lock);
    decoders->begun = LV_MAX(decoders->begun, decoders->taken);
    while (oldest->is_busy)
        decode_or_wait(decoders, &decoders->reader, &decoders->has_result);
    pthread_mutex_unlock(&decoders->lock);

    bool ok = true;
    if (oldest->is_decoded)
        visit_kept_files(lv_buf_str(&oldest->files), visit, context);
    else
        ok = lv_iceberg_read_manifest(&decoders->reader, lv_buf_str(&oldest->contents), oldest->listed, visit,
                                      context, err);
    decoders->bytes_ahead -= oldest->contents.size;
    empty(oldest);
    return ok;
}
