/* cmocka, the headers that it needs first, and assertions on our own types. */
#pragma once

#include "core/base/error.h"
#include "core/base/str.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_str(actual, expected) unit_assert_str(actual, expected, __FILE__, __LINE__)
/* `call` succeeds, or the test fails with the message in `err`. */
#define assert_ok(call, err) unit_assert_ok(call, err, __FILE__, __LINE__)
/* `call` fails with this code and a message that holds `text`. */
#define assert_fails(call, err, code, text) unit_assert_fails(call, err, code, text, __FILE__, __LINE__)

void unit_assert_str(lv_str actual, const char *expected, const char *file, int line);
void unit_assert_ok(bool ok, const lv_error *err, const char *file, int line);
void unit_assert_fails(bool ok, const lv_error *err, lv_code code, const char *text, const char *file,
                       int line);

/* A seeded generator: the same state gives the same numbers everywhere. */
uint64_t unit_random(uint64_t *state);
size_t unit_below(uint64_t *state, size_t bound);
