/* Decodes manifests on several threads, and hands their entries over in order on the caller's. */
#pragma once

#include "core/iceberg/read/manifest.h"

typedef struct lv_iceberg_decoders lv_iceberg_decoders;

/* The caller works beside that many. Threads that cannot be started cost only speed. */
lv_iceberg_decoders *lv_iceberg_decoders_new(size_t threads);
void lv_iceberg_decoders_destroy(lv_iceberg_decoders **decoders);

/* Always true while none is waiting to be taken. */
bool lv_iceberg_decoders_have_room(const lv_iceberg_decoders *decoders);
/* Copies the contents. `listed` must stay valid until the manifest is taken. */
void lv_iceberg_decoders_add(lv_iceberg_decoders *decoders, lv_str contents,
                             const lv_iceberg_manifest *listed);
/* Of the oldest manifest that was added. */
size_t lv_iceberg_decoders_next_size(const lv_iceberg_decoders *decoders);
/* As lv_iceberg_read_manifest of that one. If there are threads, the files may lack their `entry`. */
LV_MUST_USE bool lv_iceberg_decoders_take(lv_iceberg_decoders *decoders, lv_iceberg_file_visitor visit,
                                          void *context, lv_error *err);
