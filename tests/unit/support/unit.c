#include "support/unit.h"

void unit_assert_str(lv_str actual, const char *expected, const char *file, int line)
{
    if (lv_str_is(actual, expected))
        return;
    print_error("\"%.*s\" is not \"%s\"\n", LV_STR_ARG(actual), expected);
    _fail(file, line);
}

void unit_assert_ok(bool ok, const lv_error *err, const char *file, int line)
{
    if (ok)
        return;
    print_error("failed: %s\n", err->message);
    _fail(file, line);
}

void unit_assert_fails(bool ok, const lv_error *err, lv_code code, const char *text, const char *file,
                       int line)
{
    if (!ok && err->code == code && strstr(err->message, text))
        return;
    print_error("expected code %d and \"%s\", got code %d and \"%s\"\n", code, text, ok ? LV_OK : err->code,
                ok ? "" : err->message);
    _fail(file, line);
}

uint64_t unit_random(uint64_t *state)
{
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

size_t unit_below(uint64_t *state, size_t bound)
{
    return bound ? unit_random(state) % bound : 0;
}
