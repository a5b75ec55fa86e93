/* Google Cloud Storage, through its JSON API. */
#pragma once

#include "storage/remote/remote.h"

lv_store *lv_gcs_open(const lv_remote_opening *opening, lv_error *err);
