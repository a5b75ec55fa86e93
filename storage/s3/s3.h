/* Amazon S3, and stores that speak its protocol. */
#pragma once

#include "storage/remote/remote.h"

lv_store *lv_s3_open(const lv_remote_opening *opening, lv_error *err);
