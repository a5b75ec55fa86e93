/* The checks that can be made only once every candidate is known, and each candidate's final verdict. */
#include "core/plan/planner_state.h"

#include "core/base/text.h"

enum { MISSING_NAMED = 3 };

typedef struct absence_sink {
    lv_reference_sink sink;
    lv_planner *planner;
    lv_buf names;
} absence_sink;

static void note_if_absent(lv_reference_sink *sink, const lv_reference *reference)
{
    absence_sink *self = (absence_sink *)sink;
    lv_planner *planner = self->planner;
    lv_table *table = planner->table;
    bool is_retained = reference->need > LV_NEED_REMOVED || (reference->need == LV_NEED_REMOVED &&
                                                             reference->removed_ms >= table->state.cutoff_ms);
    if (reference->root == LV_OUTSIDE || !is_retained)
        return;
    lv_keep_entry *entry =
        lv_keep_set_find(&planner->needed, lv_planner_key(planner, reference->root, reference->path));
    if (entry && entry->seen)
        return;
    lv_planner_add_namesake(planner, reference);
    if (table->ops->note_absent)
        table->ops->note_absent(table, reference);
    if (entry && entry->must_exist) {
        entry->must_exist = false; /* counted */
        if (planner->result.files_missing++ < MISSING_NAMED)
            lv_buf_printf(&self->names, "%s%.*s", self->names.size ? ", " : "", LV_STR_ARG(reference->path));
    }
}

/* Safety rule 4. The keep set holds no names, so those of absent files take a second reading. */
static bool check_needed_files_were_listed(lv_planner *planner, lv_error *err)
{
    lv_table *table = planner->table;
    if (!planner->listed || lv_keep_set_count_unseen(&planner->needed, table->state.cutoff_ms) == 0)
        return true;
    absence_sink absent = {.sink = {note_if_absent}, .planner = planner};
    bool ok = table->ops->mark_again(table, &absent.sink, err);
    int64_t missing = planner->result.files_missing;
    if (ok && missing > 0) {
        lv_error_set(err, LV_REFUSED, "the listing of %.*s lacks %s that the table needs: %s%s",
                     LV_STR_ARG(table->roots[0].store->url), lv_text_amount(missing, "file").text,
                     lv_buf_cstr(&absent.names), missing > MISSING_NAMED ? ", ..." : "");
        lv_error_set_advice(
            err, "If paths are being compared wrongly, live files would look unused. If the table has "
                 "moved, pass --map-prefix. If the files were deleted, `lakevac undelete` may bring them "
                 "back; if you know that they are lost, pass --allow-missing, "
                 "which also deletes old files that their rows might be recovered from.");
        ok = planner->options.allow_missing;
        if (ok)
            lv_warn(table->host, "%s", err->message);
    }
    lv_buf_release(&absent.names);
    return ok;
}

static bool is_of_unknown_kind(const lv_planner *planner, const lv_entry *entry)
{
    return entry->verdict == LV_DELETE_ORPHAN && !lv_is_known_kind(planner->format, entry->object.path);
}

lv_verdict lv_planner_final_verdict(const lv_planner *planner, const lv_entry *entry)
{
    lv_str path = entry->object.path;
    if (lv_planner_in_nested_table(planner, entry->root, path))
        return LV_KEEP_NESTED;
    if (planner->namesakes.count &&
        lv_keep_entry_protects(
            lv_keep_set_find(&planner->namesakes, lv_planner_key(planner, 0, lv_str_base_name(path))),
            planner->table->state.cutoff_ms))
        return LV_KEEP_NAMESAKE;
    if (planner->rewritten.count && entry->verdict != LV_DELETE_EXPIRED &&
        lv_fingerprint_set_has(&planner->rewritten, lv_planner_wide_key(planner, entry->root, path)))
        return LV_KEEP_YOUNG;
    const lv_planner_options *options = &planner->options;
    lv_str root_url = planner->table->roots[entry->root].store->url;
    if (options->borrowed && lv_borrowed_has(options->borrowed, options->table_number, root_url, path))
        return LV_KEEP_BORROWED;
    const lv_table *table = planner->table;
    if (entry->verdict == LV_DELETE_ORPHAN && table->ops->is_unclaimed &&
        table->ops->is_unclaimed(table, entry->root, path))
        return LV_KEEP_UNCLAIMED;
    if (options->known_files_only && is_of_unknown_kind(planner, entry))
        return LV_KEEP_UNKNOWN_KIND;
    return entry->verdict;
}

/* A candidate that no listing has shown is described by hearsay. Where looking costs no request, look.
 * False if it is not there. */
static bool verify(const lv_planner *planner, lv_entry *entry)
{
    lv_store *store = planner->table->roots[entry->root].store;
    lv_error err;
    if (lv_planner_has_listed(planner, entry->root) || !store->traits.synchronous ||
        !lv_verdict_deletes(entry->verdict))
        return true;
    if (!lv_store_stat(store, entry->object.path, &entry->object, &err)) {
        entry->verdict = err.code == LV_REFUSED ? LV_KEEP_SPECIAL : entry->verdict;
        return err.code != LV_NOT_FOUND;
    }
    if (entry->object.kind != LV_OBJECT_FILE)
        entry->verdict = LV_KEEP_SPECIAL;
    else if (entry->verdict != LV_DELETE_EXPIRED &&
             entry->object.modified_ms >= planner->table->state.cutoff_ms)
        entry->verdict = LV_KEEP_YOUNG;
    return true;
}

void lv_planner_decide(lv_planner *planner, const lv_entry *candidate)
{
    lv_entry entry = *candidate;
    entry.verdict = lv_planner_final_verdict(planner, candidate);
    if (!verify(planner, &entry))
        return;
    if (entry.verdict == LV_KEEP_UNKNOWN_KIND || is_of_unknown_kind(planner, &entry))
        planner->result.orphans_of_unknown_kind++;
    lv_planner_settle(planner, &entry);
    if (lv_verdict_deletes(entry.verdict))
        lv_spool_add(&planner->result.deletes, &entry);
}

static void decide(void *planner, const lv_entry *candidate)
{
    lv_planner_decide(planner, candidate);
}

static bool decide_all(lv_planner *planner, lv_error *err)
{
    lv_table *table = planner->table;
    if (!lv_spool_each(&planner->candidates, decide, planner, err))
        return false;
    /* Files that stay after all, such as a nested table's, must not send the audit through the whole log. */
    if (table->ops->audit && !table->ops->audit(table, &planner->result.deletes, err))
        return false;
    return lv_planner_decide_checksums(planner, err);
}

static bool directory_may_go(void *context, const lv_entry *entry)
{
    const lv_planner *planner = context;
    const lv_table *table = planner->table;
    return table->ops->judge_name(table, entry->root, &entry->object) == LV_NAME_ORDINARY &&
           !lv_planner_in_nested_table(planner, entry->root, entry->object.path) &&
           lv_planner_in_scope(planner, entry->root, entry->object.path);
}

static bool check_share(const lv_planner *planner, lv_error *err)
{
    int64_t limit = planner->options.max_delete_permille,
            deletes = lv_tally_to_delete(&planner->result.tally).files;
    /* The trash does not count, or each run would loosen the limit for the next. Without a listing, the files
     * that the metadata names stand in for it. */
    size_t named = planner->needed.count + planner->freed.count - planner->freed_yet_named;
    int64_t known = planner->result.files_listed
                        ? planner->result.files_listed - planner->result.tally.by_verdict[LV_KEEP_TRASH].files
                        : LV_MAX((int64_t)named, deletes);
    if (limit == LV_UNSET || deletes * 1000 <= known * limit)
        return true;
    lv_error_set_refusal(err, LV_REASON_OVER_LIMIT,
                         "the run would delete %s of %s (%.1f%%), more than --max-delete-percent %g allows",
                         lv_text_count(deletes).text, lv_text_amount(known, "file").text,
                         100.0 * (double)deletes / (double)known, (double)limit / 10);
    return lv_error_advise(
        err, "Look at the plan with --dry-run and without the limit. If it is right, raise the limit.");
}

static bool check_table(lv_planner *planner, lv_error *err)
{
    lv_table *table = planner->table;
    /* Another owner comes first, since it may be why a file is missing. */
    planner->clues.from_listing = planner->listed;
    if (!lv_check_roots(table, &planner->clues, err))
        return false;
    if (!check_needed_files_were_listed(planner, err))
        return false;
    if (!lv_planner_check_without_listing(planner, err))
        return false;
    if (table->ops->check && !table->ops->check(table, err))
        return false;
    return lv_planner_spare_views(planner, err);
}

bool lv_planner_seal(lv_planner *planner, lv_plan *plan, lv_error *err)
{
    lv_table *table = planner->table;
    lv_plan *result = &planner->result;
    result->deletes.host = table->host;
    table->state.files_were_checked = planner->listed && !planner->needs_outside_files;
    bool ok = check_table(planner, err) && decide_all(planner, err) &&
              lv_directories_plan(&planner->directories, table->state.cutoff_ms, directory_may_go, planner,
                                  &result->deletes, err) &&
              check_share(planner, err);
    if (ok && result->deletes.error.code != LV_OK) {
        *err = result->deletes.error;
        ok = false;
    }
    result->tally.by_verdict[LV_DELETE_DIRECTORY] = result->deletes.tally.by_verdict[LV_DELETE_DIRECTORY];
    *plan = *result;
    result->deletes = (lv_spool){0};
    return ok;
}
