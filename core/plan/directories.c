#include "core/plan/directories.h"

#include "core/base/arena.h"

void lv_directories_release(lv_directories *directories)
{
    lv_spool_release(&directories->listed);
    lv_fingerprint_set_release(&directories->occupied);
    lv_fingerprint_set_release(&directories->emptied);
}

static lv_wide_fingerprint key_of(const lv_directories *directories, int root, lv_str path)
{
    return lv_fingerprint_wide(path, directories->seed + (uint64_t)root);
}

static void add_ancestors(const lv_directories *directories, lv_fingerprint_set *set, const lv_entry *entry)
{
    for (lv_str path = entry->object.path; (path.size -= lv_str_base_name(path).size) > 0;) {
        path.size--;
        if (!lv_fingerprint_set_add(set, key_of(directories, entry->root, path)))
            return;
    }
}

void lv_directories_note_file(lv_directories *directories, const lv_entry *entry)
{
    add_ancestors(directories,
                  lv_verdict_deletes(entry->verdict) ? &directories->emptied : &directories->occupied, entry);
}

size_t lv_path_depth(lv_str path)
{
    size_t depth = 0;
    for (size_t i = 0; i < path.size; i++)
        depth += path.data[i] == '/';
    return depth;
}

static int deepest_first(const void *left, const void *right)
{
    size_t a = lv_path_depth(((const lv_entry *)left)->object.path),
           b = lv_path_depth(((const lv_entry *)right)->object.path);
    return (a < b) - (a > b);
}

static bool holds(const lv_directories *directories, const lv_fingerprint_set *set, const lv_entry *entry)
{
    return lv_fingerprint_set_has(set, key_of(directories, entry->root, entry->object.path));
}

bool lv_directories_plan(lv_directories *directories, int64_t cutoff_ms, lv_directory_filter may_go,
                         void *context, lv_spool *deletes, lv_error *err)
{
    LV_ARRAY(lv_entry) vacant = {0};
    lv_arena arena = {0};
    lv_spool_reader reader = {.spool = &directories->listed};
    for (lv_entry entry; lv_spool_next(&reader, &entry);) {
        bool is_new =
            entry.object.modified_ms >= cutoff_ms && !holds(directories, &directories->emptied, &entry);
        if (is_new || holds(directories, &directories->occupied, &entry) || !may_go(context, &entry)) {
            add_ancestors(directories, &directories->occupied, &entry);
        } else {
            entry.object =
                (lv_object){.path = lv_arena_copy(&arena, entry.object.path), .kind = LV_OBJECT_DIRECTORY};
            LV_PUSH(vacant, entry);
        }
    }
    if (vacant.count)
        qsort(vacant.items, vacant.count, sizeof *vacant.items, deepest_first);
    for (size_t i = 0; i < vacant.count; i++)
        if (!holds(directories, &directories->occupied, &vacant.items[i]))
            lv_spool_add(deletes, &vacant.items[i]);
    free(vacant.items);
    lv_arena_release(&arena);
    return lv_spool_reader_finish(&reader, err);
}
