/* How fast batches go to a simulated store that has a quota for each shard, or answers some of them late. */
#include "support/simulation.h"
#include "support/unit.h"

#include "coordinator/schedule/batch_job.h"
#include "coordinator/schedule/rate.h"

#include <inttypes.h>

enum { RANGES = 32, MOST_TABLES = 4 };

/* Its keys are spread evenly over some shards, and its ranges divide them evenly. */
typedef struct table {
    int64_t keys;
    size_t first_shard, shards;

    simulation *sim;
    lv_job *job;
    int64_t taken[RANGES], confirmed, unanswered;
    int64_t start_ms, ended_ms, shard_ended_ms[SIM_MOST_SHARDS];
    char key;
} table;

static bool next_in_range(void *context, size_t range, lv_entry *entry)
{
    table *self = context;
    int64_t index = self->keys * (int64_t)range / RANGES + self->taken[range]++;
    self->key = (char)(self->first_shard + (size_t)(index * (int64_t)self->shards / self->keys));
    *entry = (lv_entry){.object.path = {&self->key, 1}};
    return index < self->keys * (int64_t)(range + 1) / RANGES;
}

static void confirm(void *context, const lv_entry *entry, lv_code code, lv_str cause)
{
    (void)cause;
    table *self = context;
    assert_int_equal(code, LV_OK);
    self->confirmed++;
    self->shard_ended_ms[(uint8_t)entry->object.path.data[0]] = sim_now(self->sim) - self->start_ms;
}

static bool always(void *context, const lv_entry *entry)
{
    (void)context, (void)entry;
    return true;
}

static void count_unanswered(void *context, const lv_entry *entry)
{
    (void)entry;
    ((table *)context)->unanswered++;
}

/* The tables end with one that has no keys. */
static void keep_leases(void *context)
{
    for (table *each = context; each->keys; each++) {
        each->job->fenced_ms = sim_now(each->sim);
        if (!each->job->finished)
            each->ended_ms = sim_now(each->sim) - each->start_ms;
    }
}

static sim_counts run_tables(sim_settings settings, table *tables)
{
    settings.workers = 2;
    settings.latency_ms = settings.latency_ms ? settings.latency_ms : 300;
    memory_store *store = memory_store_new("s3://b/t");
    simulation *sim = sim_new(&settings, store, (sim_hooks){.each_tick = keep_leases, .context = tables});
    for (table *each = tables; each->keys; each++) {
        lv_batch_work work = {.op = LV_OP_DELETE,
                              .next_in_range = next_in_range,
                              .ranges = RANGES,
                              .may_repeat = always,
                              .report = confirm,
                              .unanswered = count_unanswered,
                              .context = each};
        each->sim = sim;
        each->start_ms = sim_now(sim);
        each->job = lv_batch_job_new((lv_store_traits){.delete_batch = 1000}, &work);
        lv_scheduler_add(sim_as_pool(sim)->scheduler, each->job, sim_now(sim));
    }
    for (table *each = tables; each->keys; each++) {
        while (!each->job->finished)
            sim_run_for(sim, 100);
        assert_int_equal(each->job->error.code, LV_OK);
        assert_int_equal(each->confirmed, each->keys);
    }
    sim_counts counts = sim_count(sim);
    print_message("%" PRId64 " ms; %" PRId64 " requests, %" PRId64 " throttled, %" PRId64 " slow\n",
                  tables->ended_ms, counts.delete_requests, counts.throttled, counts.slow);
    sim_destroy(sim);
    for (table *each = tables; each->keys; each++)
        lv_job_destroy(&each->job);
    store->base.ops->destroy(&store->base);
    return counts;
}

static double share_of_quotas(uint64_t seed, size_t shards, int64_t keys)
{
    table tables[2] = {{.keys = keys, .shards = shards}};
    sim_counts counts =
        run_tables((sim_settings){.seed = seed, .quota = 3500, .limited_shards = shards}, tables);
    assert_true(counts.throttled < 160 + counts.delete_requests / 5);
    return (double)keys * 1000 / (double)tables->ended_ms / (3500 * (double)shards);
}

TEST(ranges_under_one_quota_fill_it)
{
    for (uint64_t seed = 0; seed < 3; seed++)
        assert_true(share_of_quotas(seed, 1, 200000) > 0.95);
}

TEST(every_shard_s_quota_is_used_however_the_ranges_fall_on_them)
{
    static const size_t shards[] = {2, 3, 5, 8, 12};
    for (size_t i = 0; i < LV_COUNT(shards); i++)
        assert_true(share_of_quotas(i, shards[i], 54000 * (int64_t)shards[i]) > 0.8);
}

/* The store takes every so many of the batches, or with 0 none. */
static void send_at_once(lv_rate *rate, int batches, int takes_every, int64_t now_ms)
{
    int64_t generation = 0;
    for (int i = 0; i < batches; i++)
        generation = lv_rate_note_sent(rate, 1000, now_ms);
    for (int i = 0; i < batches; i++) {
        size_t accepted = takes_every && i % takes_every == 0 ? 1000 : 0;
        lv_rate_note_reply(rate, generation, accepted, 1000 - accepted, now_ms + 300);
    }
}

TEST(requests_that_follow_the_first_burst_do_not_undo_what_it_measured)
{
    lv_rate rate = lv_rate_new(0);
    send_at_once(&rate, 160, 5, 1000);
    assert_int_equal((int64_t)rate.keys_per_second, 32000);
    send_at_once(&rate, 10, 0, 1300);
    assert_in_range((int64_t)rate.keys_per_second, 20000, 30000);
}

TEST(a_throttled_range_does_not_hold_back_the_others)
{
    enum { SHARDS = 16, KEYS = 800000, QUOTA = 1000 };
    table alone[2] = {{.keys = KEYS, .shards = SHARDS}}, beside[2] = {alone[0]};
    run_tables((sim_settings){.concurrency = 24}, alone);
    run_tables((sim_settings){.concurrency = 24, .quota = QUOTA, .limited_shards = 1}, beside);
    for (size_t shard = 1; shard < SHARDS; shard++)
        assert_in_range(beside->shard_ended_ms[shard], 1, alone->ended_ms * 13 / 10);
    assert_in_range(beside->ended_ms, 1, KEYS / SHARDS / QUOTA * 1000 * 12 / 10);
}

TEST(a_throttled_table_does_not_hold_back_the_others)
{
    table alone[MOST_TABLES + 1] = {0}, beside[MOST_TABLES + 1] = {0};
    for (size_t i = 0; i < MOST_TABLES - 1; i++)
        alone[i] = beside[i] = (table){.keys = 300000, .first_shard = i + 1, .shards = 1};
    beside[MOST_TABLES - 1] = (table){.keys = 40000, .shards = 1};
    sim_settings settings = {.concurrency = 20, .quota = 300, .limited_shards = 1};
    run_tables(settings, alone);
    run_tables(settings, beside);
    for (size_t i = 0; i < MOST_TABLES - 1; i++)
        assert_in_range(beside[i].ended_ms, 1, alone[i].ended_ms * 13 / 10);
}

TEST(tables_under_one_quota_fill_it_together)
{
    table each = {.keys = 70000, .shards = 1}, tables[4] = {each, each, each};
    run_tables((sim_settings){.quota = 3500}, tables);
    for (size_t i = 0; i < 3; i++)
        assert_in_range(tables[i].ended_ms, 1, 60000 * 11 / 10);
}

TEST(the_user_s_limit_holds_over_all_tables_and_repeats)
{
    table each = {.keys = 40000, .shards = 1}, tables[3] = {each, each};
    sim_counts counts = run_tables((sim_settings){.max_delete_rate = 4000, .slow_request = 100}, tables);
    assert_true(counts.deleted_keys > 80000);
    assert_true(counts.deleted_keys <= LV_MAX(tables[0].ended_ms, tables[1].ended_ms) * 4);
}

TEST(a_late_batch_is_sent_again_and_its_files_are_called_unanswered)
{
    table prompt[2] = {{.keys = 430000, .shards = 1}}, late[2] = {prompt[0]};
    sim_counts usual = run_tables((sim_settings){0}, prompt);
    assert_int_equal(usual.deleted_keys, prompt->keys);
    assert_int_equal(prompt->unanswered, 0);

    sim_counts counts = run_tables((sim_settings){.slow_request = 20}, late);
    assert_true(counts.slow > 0 && late->ended_ms < SIM_SLOW_MS);
    assert_in_range(counts.delete_requests, usual.delete_requests - counts.slow,
                    usual.delete_requests + counts.slow);
    assert_in_range(late->unanswered, counts.slow, counts.slow * 1000);
    assert_int_equal(counts.most_in_flight, usual.most_in_flight);
}

TEST(a_store_that_is_often_slow_gets_few_repeats)
{
    table tables[2] = {{.keys = 320000, .shards = 1}};
    sim_counts counts = run_tables((sim_settings){.quota = INT32_MAX, .slow_request = 300}, tables);
    assert_in_range(counts.delete_requests, 320, 320 + 320 / 20 + 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_under_one_quota_fill_it),
        cmocka_unit_test(every_shard_s_quota_is_used_however_the_ranges_fall_on_them),
        cmocka_unit_test(requests_that_follow_the_first_burst_do_not_undo_what_it_measured),
        cmocka_unit_test(a_throttled_range_does_not_hold_back_the_others),
        cmocka_unit_test(a_throttled_table_does_not_hold_back_the_others),
        cmocka_unit_test(tables_under_one_quota_fill_it_together),
        cmocka_unit_test(the_user_s_limit_holds_over_all_tables_and_repeats),
        cmocka_unit_test(a_late_batch_is_sent_again_and_its_files_are_called_unanswered),
        cmocka_unit_test(a_store_that_is_often_slow_gets_few_repeats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
