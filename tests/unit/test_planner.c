/* The planner against a plain model, on tables large enough for every set and spool to grow. */
#include "support/memory_store.h"
#include "support/unit.h"

#include "core/plan/planner_state.h"
#include "core/table/format.h"
#include "core/table/io/list.h"

#include <stdio.h>

enum { CUTOFF = 1000, MOST_REFERENCES = 3 };

typedef struct file {
    char name[24];
    int64_t modified_ms;
    size_t reference_count;
    lv_reference references[MOST_REFERENCES];
    int verdicts;
    lv_verdict verdict;
} file;

typedef struct model_table {
    lv_table base;
    file *files;
    size_t count;
} model_table;

static bool mark_again(lv_table *base, lv_reference_sink *sink, lv_error *err)
{
    (void)err;
    const model_table *table = (model_table *)base;
    for (size_t round = 0; round < MOST_REFERENCES; round++)
        for (size_t i = 0; i < table->count; i++)
            if (round < table->files[i].reference_count)
                sink->mark(sink, &table->files[i].references[round]);
    return true;
}

static bool mark(lv_table *base, const lv_policy *policy, lv_reference_sink *sink, lv_error *err)
{
    (void)policy;
    base->state.cutoff_ms = CUTOFF;
    return mark_again(base, sink, err);
}

static lv_name_rule judge_name(const lv_table *table, int root, const lv_object *object)
{
    (void)table, (void)root, (void)object;
    return LV_NAME_ORDINARY;
}

static void observe(void *context, const lv_entry *entry)
{
    int64_t index = 0;
    assert_true(lv_str_to_int(entry->object.path, &index));
    file *seen = &((model_table *)context)->files[index];
    seen->verdicts++;
    seen->verdict = entry->verdict;
}

static bool may_go(const file *each)
{
    bool removed = false, expiring = false;
    for (const lv_reference *named = each->references; named < each->references + each->reference_count;
         named++) {
        if (named->need > LV_NEED_REMOVED || (named->need == LV_NEED_REMOVED && named->removed_ms >= CUTOFF))
            return false;
        removed |= named->need == LV_NEED_REMOVED;
        expiring |= named->need == LV_NEED_EXPIRING;
    }
    return each->modified_ms < CUTOFF || (expiring && !removed);
}

static void fill(model_table *table, memory_store *store, uint64_t *seed)
{
    for (size_t i = 0; i < table->count; i++) {
        file *each = &table->files[i];
        snprintf(each->name, sizeof each->name, "%012zu", i);
        each->modified_ms = CUTOFF - 2 + (int64_t)unit_below(seed, 3);
        each->reference_count = unit_below(seed, MOST_REFERENCES + 1);
        for (size_t r = 0; r < each->reference_count; r++) {
            lv_need need = (lv_need)unit_below(seed, LV_NEED_LIVE + 1);
            each->references[r] = (lv_reference){.path = lv_str_of(each->name),
                                                 .need = need,
                                                 .must_exist = need == LV_NEED_LIVE,
                                                 .removed_ms = CUTOFF - 1 + (int64_t)unit_below(seed, 3)};
        }
        memory_store_put(store, lv_str_of(each->name), LV_STR("x"), each->modified_ms);
    }
}

static void plan_and_compare(uint64_t seed, size_t count)
{
    static const lv_table_ops ops = {.mark = mark, .mark_again = mark_again, .judge_name = judge_name};
    test_host host = test_host_at(0);
    memory_store *store = memory_store_new("s3://b/t");
    model_table table = {{.ops = &ops,
                          .format = lv_formats[0],
                          .host = &host.base,
                          .roots = &(lv_root){.store = &store->base},
                          .root_count = 1},
                         lv_alloc(count, sizeof(file)),
                         count};
    fill(&table, store, &seed);
    lv_policy policy = lv_policy_default(0);
    policy.orphans = true;
    lv_planner *planner = lv_planner_new(
        &table.base, &policy,
        &(lv_planner_options){.max_delete_permille = LV_UNSET, .observe = observe, .observer = &table});
    lv_error err;
    lv_plan plan = {0};
    assert_ok(lv_planner_mark(planner, &err), &err);
    lv_listing listing = lv_planner_listing(planner, 0);
    assert_ok(lv_list(&store->base, &listing, &err) && lv_planner_seal(planner, &plan, &err), &err);
    assert_ok(lv_spool_each(&plan.deletes, observe, &table, &err), &err);

    /* Each file has had one verdict, and those that go are in the plan as well. */
    for (const file *each = table.files; each < table.files + count; each++) {
        assert_int_equal(lv_verdict_deletes(each->verdict), may_go(each));
        assert_int_equal(each->verdicts, 1 + may_go(each));
    }
    assert_int_equal(lv_tally_to_delete(&plan.tally).files + lv_tally_to_keep(&plan.tally).files, count);
    size_t named = 0;
    for (const file *each = table.files; each < table.files + count; each++)
        named += each->reference_count > 0;
    assert_int_equal(planner->needed.count + planner->freed.count - planner->freed_yet_named, named);
    lv_spool_release(&plan.deletes);
    lv_planner_destroy(&planner);
    store->base.ops->destroy(&store->base);
    free(table.files);
}

TEST(small_tables_get_the_model_s_verdicts)
{
    for (uint64_t seed = 0; seed < 300; seed++)
        plan_and_compare(seed, seed % 50);
}

TEST(a_large_table_gets_the_model_s_verdicts)
{
    plan_and_compare(1, 80000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_tables_get_the_model_s_verdicts),
        cmocka_unit_test(a_large_table_gets_the_model_s_verdicts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
