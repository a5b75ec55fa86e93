#include "support/memory_store.h"
#include "support/unit.h"

#include "core/base/fingerprint.h"
#include "core/table/io/list.h"

#include <inttypes.h>

typedef enum shape { FLAT, PARTITIONED, SEQUENTIAL, RANDOM_PREFIX, ODD, SHAPES } shape;

static void add_name(lv_buf *name, shape kind, size_t index, uint64_t *seed)
{
    static const char *const odd[] = {"a", "/b", ".", "-", " ", "\xc3\xa9", "0", "=", "\xf0\x9f\x98\x80",
                                      "Z", "%"};
    if (kind == PARTITIONED)
        lv_buf_printf(name, "day=2023-%02zu-%02zu/", 1 + unit_below(seed, 12), 1 + unit_below(seed, 28));
    if (kind == RANDOM_PREFIX)
        lv_buf_printf(name, "%c%c/", 'A' + (int)unit_below(seed, 26), 'a' + (int)unit_below(seed, 26));
    if (kind == SEQUENTIAL)
        lv_buf_printf(name, "log/%020zu.json", index);
    else if (kind != ODD)
        lv_buf_printf(name, "part-%05zu-%016" PRIx64 ".parquet", unit_below(seed, 200), unit_random(seed));
    for (size_t i = kind == ODD ? 1 + unit_below(seed, 8) : 0; i > 0; i--)
        lv_buf_add(name, lv_str_of(name->size ? odd[unit_below(seed, LV_COUNT(odd))] : "x"));
}

static int compare_names(const void *a, const void *b)
{
    return lv_str_compare(lv_buf_str(a), lv_buf_str(b));
}

static void fill(memory_store *store, shape kind, size_t count, uint64_t *seed)
{
    lv_buf *names = lv_alloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        add_name(&names[i], kind, i, seed);
    qsort(names, count, sizeof *names, compare_names); /* the store appends faster than it inserts */
    for (size_t i = 0; i < count; i++) {
        memory_store_put(store, lv_buf_str(&names[i]), LV_STR(""), 0);
        lv_buf_release(&names[i]);
    }
    free(names);
}

static void visit_once(void *seen, const lv_object *object)
{
    assert_true(lv_fingerprint_set_add(seen, lv_fingerprint_wide(object->path, 0)));
}

/* Lists in rounds, as if every request took the same time, and returns how many rounds it took. The samples
 * come in that many instalments, one a round, while requests are out. */
static size_t list_in_rounds(memory_store *store, size_t sample_every, size_t instalments)
{
    enum { SLOTS = 64 };
    LV_ARRAY(lv_str) samples = {0};
    for (size_t i = 0; sample_every && i < store->files.count; i += sample_every)
        LV_PUSH(samples, store->files.items[i].path);
    lv_fingerprint_set seen = {0};
    lv_listing listing = {.samples = samples.items,
                          .sample_count = samples.count / instalments,
                          .expected_files = (int64_t)(samples.count / instalments * sample_every),
                          .more_samples_to_come = instalments > 1,
                          .visit = visit_once,
                          .context = &seen};
    lv_lister *lister = lv_lister_new(store->base.traits, &listing);
    lv_request request = {0};
    lv_error err;
    size_t rounds = 0;
    for (; !lv_lister_done(lister); rounds++) {
        lv_range *out[SLOTS];
        size_t count = 0;
        while (count < SLOTS && (out[count] = lv_lister_take(lister)))
            count++;
        if (listing.more_samples_to_come) {
            listing.sample_count = samples.count * (rounds + 2) / instalments;
            listing.expected_files = (int64_t)(listing.sample_count * sample_every);
            listing.more_samples_to_come = rounds + 2 < instalments;
            lv_lister_resample(lister, &listing);
        }
        for (size_t i = 0; i < count; i++) {
            lv_lister_describe(lister, out[i], &request);
            lv_store_submit(&store->base, &request);
            assert_ok(lv_lister_accept(lister, out[i], lv_buf_str(&request.data),
                                       lv_buf_str(&request.next_token), SLOTS, &err),
                      &err);
        }
    }
    assert_int_equal(seen.count, store->files.count);
    lv_request_release(&store->base, &request);
    lv_lister_destroy(&lister);
    lv_fingerprint_set_release(&seen);
    free(samples.items);
    return rounds;
}

TEST(every_key_is_visited_once_on_every_kind_of_store)
{
    for (uint64_t run = 0; run < 300; run++) {
        uint64_t seed = run;
        memory_store *store = memory_store_new("s3://b/t");
        lv_store_traits *traits = &store->base.traits;
        traits->start_key = unit_below(&seed, 3) > 0;
        traits->slash_first = traits->start_key && unit_below(&seed, 2);
        traits->recursive = traits->start_key || unit_below(&seed, 2);
        traits->page_size = 1 + (int)unit_below(&seed, 40);
        fill(store, (shape)unit_below(&seed, SHAPES), unit_below(&seed, 500), &seed);
        fill(store, (shape)unit_below(&seed, SHAPES), unit_below(&seed, 500), &seed);
        size_t sample_every = unit_below(&seed, 20);
        list_in_rounds(store, sample_every, 1 + unit_below(&seed, 4));
        store->base.ops->destroy(&store->base);
    }
}

TEST(samples_that_come_late_still_spread_the_listing)
{
    enum { FILES = 20000, PAGE = 10, SLOTS = 64, INSTALMENTS = 4 };
    uint64_t seed = 1;
    memory_store *store = memory_store_new("s3://b/t");
    store->base.traits.page_size = PAGE;
    fill(store, PARTITIONED, FILES, &seed);
    size_t pages = store->files.count / PAGE;
    assert_in_range(list_in_rounds(store, 4, INSTALMENTS), 1, pages / SLOTS * 3 / 2);
    assert_in_range(store->requests[LV_OP_LIST], pages, pages * 14 / 10);
    store->base.ops->destroy(&store->base);
}

TEST(no_round_but_the_last_leaves_a_slot_idle)
{
    enum { FILES = 110000, PAGE = 100, SLOTS = 64 };
    uint64_t seed = 1;
    memory_store *store = memory_store_new("s3://b/t");
    store->base.traits.page_size = PAGE;
    fill(store, FLAT, FILES, &seed);
    size_t rounds = list_in_rounds(store, 4, 2);
    assert_in_range(rounds, 1, (size_t)store->requests[LV_OP_LIST] / SLOTS + 1);
    store->base.ops->destroy(&store->base);
}

TEST(keys_that_no_sample_foretold_are_listed_in_parallel)
{
    enum { FILES = 20000, PAGE = 50 };
    for (shape kind = FLAT; kind < ODD; kind++) {
        uint64_t seed = kind;
        memory_store *store = memory_store_new("s3://b/t");
        store->base.traits.page_size = PAGE;
        fill(store, kind, FILES, &seed);
        size_t rounds = list_in_rounds(store, 0, 1);
        print_message("shape %d: %zu rounds, %zu requests\n", kind, rounds, store->requests[LV_OP_LIST]);
        assert_in_range(rounds, 1, FILES / PAGE / 8);
        assert_in_range(store->requests[LV_OP_LIST], 1, FILES / PAGE * 3);
        store->base.ops->destroy(&store->base);
    }
}

TEST(a_log_of_fifty_pages_takes_three_round_trips)
{
    uint64_t seed = 1;
    memory_store *store = memory_store_new("s3://b/t");
    store->base.traits.page_size = 100;
    fill(store, SEQUENTIAL, 5000, &seed);
    assert_int_equal(list_in_rounds(store, 0, 1), 3);
    store->base.ops->destroy(&store->base);
}

TEST(a_flat_table_is_split_by_prefix_where_there_is_no_start_key)
{
    uint64_t seed = 1;
    memory_store *store = memory_store_new("az://c/t");
    store->base.traits.start_key = false;
    store->base.traits.page_size = 50;
    fill(store, FLAT, 10000, &seed);
    assert_in_range(list_in_rounds(store, 10, 1), 1, 20);
    store->base.ops->destroy(&store->base);
}

static void repeat_the_page(memory_store *store, lv_request *request)
{
    (void)store;
    lv_buf copy = {0};
    lv_buf_set(&copy, lv_buf_str(&request->data));
    lv_buf_add(&request->data, lv_buf_str(&copy));
    lv_buf_release(&copy);
}

static void ignore(void *context, const lv_object *object)
{
    (void)context, (void)object;
}

TEST(a_listing_out_of_order_fails)
{
    uint64_t seed = 1;
    lv_error err;
    memory_store *store = memory_store_new("s3://b/t");
    fill(store, FLAT, 5, &seed);
    store->after = repeat_the_page;
    assert_fails(lv_list_directory(&store->base, LV_STR(""), ignore, NULL, &err), &err, LV_FAILED,
                 "out of order");
    store->base.ops->destroy(&store->base);
}

static void go_round(memory_store *store, lv_request *request)
{
    size_t page = store->requests[LV_OP_LIST];
    assert_in_range(page, 1, 100);
    request->data.size = 0;
    request->next_token.size = 0;
    lv_buf_printf(&request->next_token, "%zu", page < 10 ? page : 10 + page % 7);
}

TEST(a_listing_whose_tokens_go_round_fails)
{
    lv_error err;
    memory_store *store = memory_store_new("s3://b/t");
    store->after = go_round;
    assert_fails(lv_list_directory(&store->base, LV_STR(""), ignore, NULL, &err), &err, LV_FAILED,
                 "does not advance");
    store->base.ops->destroy(&store->base);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_is_visited_once_on_every_kind_of_store),
        cmocka_unit_test(samples_that_come_late_still_spread_the_listing),
        cmocka_unit_test(no_round_but_the_last_leaves_a_slot_idle),
        cmocka_unit_test(keys_that_no_sample_foretold_are_listed_in_parallel),
        cmocka_unit_test(a_log_of_fifty_pages_takes_three_round_trips),
        cmocka_unit_test(a_flat_table_is_split_by_prefix_where_there_is_no_start_key),
        cmocka_unit_test(a_listing_out_of_order_fails),
        cmocka_unit_test(a_listing_whose_tokens_go_round_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
