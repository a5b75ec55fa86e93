/* Which directories a vacuum leaves empty. A writer makes a directory before it writes there, so one goes
 * only if it is older than the cutoff or held garbage, which shows that it was not just made. */
#pragma once

#include "core/base/fingerprint.h"
#include "core/plan/spool.h"

/* Set `seed` and the host of `listed`; the rest starts as zero. */
typedef struct lv_directories {
    bool in_use;
    uint64_t seed;
    lv_spool listed;
    lv_fingerprint_set occupied, emptied;
} lv_directories;

void lv_directories_release(lv_directories *directories);
void lv_directories_note_file(lv_directories *directories, const lv_entry *entry);

typedef bool (*lv_directory_filter)(void *context, const lv_entry *directory);
/* Adds to `deletes`, deepest first, the directories that can go and that `may_go` permits. */
LV_MUST_USE bool lv_directories_plan(lv_directories *directories, int64_t cutoff_ms,
                                     lv_directory_filter may_go, void *context, lv_spool *deletes,
                                     lv_error *err);

size_t lv_path_depth(lv_str path);
