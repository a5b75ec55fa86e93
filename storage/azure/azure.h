/* Azure Blob Storage, with or without a hierarchical namespace (ADLS Gen2). */
#pragma once

#include "storage/remote/remote.h"

lv_store *lv_azure_open(const lv_remote_opening *opening, lv_error *err);
