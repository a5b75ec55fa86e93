/* ListObjectsV2. */
#pragma once

#include "bucket.h"
#include "http.h"

void sim_list(sim_bucket *bucket, const sim_request *request, lv_buf *out);
