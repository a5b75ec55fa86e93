/* When a request counts as late, and how many reads may be in flight. */
#include "support/unit.h"

#include "storage/http/read_limit.h"

enum { NOW = 1000000 };

static void answer(lv_stragglers *stragglers, int count, int64_t took_ms)
{
    for (int i = 0; i < count; i++)
        lv_stragglers_note_answer(stragglers, NOW + 1, NOW + 1 + took_ms);
}

static int64_t wait_ms(const lv_stragglers *stragglers, int repeats)
{
    return lv_stragglers_due_ms(stragglers, NOW, repeats) - NOW;
}

TEST(the_wait_follows_what_is_usual_and_how_well_that_is_known)
{
    lv_stragglers fast = {0}, slow = {0}, uneven = {0};
    assert_in_range(wait_ms(&fast, 0), 1000, 1500);
    assert_true(lv_stragglers_due_ms(&fast, NOW, 1) == INT64_MAX);
    answer(&fast, 1, 20);
    assert_in_range(wait_ms(&fast, 0), 900, 1100);
    answer(&fast, 2000, 20);
    assert_in_range(wait_ms(&fast, 0), 50, 70);
    assert_int_equal(wait_ms(&fast, 1), 2 * wait_ms(&fast, 0));
    assert_true(lv_stragglers_due_ms(&fast, NOW, LV_MOST_REPEATS) == INT64_MAX);
    answer(&fast, 1, 30000);
    assert_in_range(wait_ms(&fast, 0), 50, 100);

    answer(&slow, 2000, 3000);
    assert_in_range(wait_ms(&slow, 0), 6000, 6100);
    for (int i = 0; i < 2000; i++)
        answer(&uneven, 1, i % 2 ? 20 : 200);
    assert_true(wait_ms(&uneven, 0) > 400);
}

TEST(a_request_that_none_has_overtaken_is_given_longer)
{
    lv_stragglers stragglers = {0};
    answer(&stragglers, 2000, 20);
    assert_true(lv_stragglers_due_ms(&stragglers, NOW + 1, 0) > NOW + wait_ms(&stragglers, 0) + 200);
}

static int spend_budget(lv_stragglers *stragglers)
{
    int repeats = 0;
    for (; lv_stragglers_due_ms(stragglers, NOW, 0) != INT64_MAX; repeats++)
        lv_stragglers_note_repeat(stragglers);
    return repeats;
}

TEST(answers_pay_for_repeats_and_little_can_be_saved_up)
{
    lv_stragglers stragglers = {0};
    answer(&stragglers, 1, 20);
    assert_int_equal(spend_budget(&stragglers), 8);
    answer(&stragglers, 200, 20);
    assert_int_equal(spend_budget(&stragglers), 10);
    answer(&stragglers, 100000, 20);
    assert_int_equal(spend_budget(&stragglers), 72);
}

/* The limit after two idle seconds, beside a server that works on so many reads at once and queues the rest.
 */
static size_t limit_beside(size_t server_capacity, bool over_tls)
{
    lv_read_limit limit = {0};
    lv_stragglers reads = {0};
    for (int round = 0; round < 100; round++) {
        size_t in_flight = lv_read_limit_value(&limit);
        answer(&reads, (int)in_flight, (int64_t)(20 * LV_MAX(in_flight, server_capacity) / server_capacity));
        lv_read_limit_note_idle(&limit, 20, over_tls, &reads);
    }
    return lv_read_limit_value(&limit);
}

TEST(connections_grow_only_while_the_server_keeps_up)
{
    assert_true(limit_beside(10000, false) > 1000);
    assert_in_range(limit_beside(10000, true), 250, 350);
    assert_in_range(limit_beside(200, false), 200, 400);
    assert_in_range(limit_beside(10, false), LV_FIRST_READ_LIMIT, 160);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_wait_follows_what_is_usual_and_how_well_that_is_known),
        cmocka_unit_test(a_request_that_none_has_overtaken_is_given_longer),
        cmocka_unit_test(answers_pay_for_repeats_and_little_can_be_saved_up),
        cmocka_unit_test(connections_grow_only_while_the_server_keeps_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
