#include "core/inventory/spelling.h"

#include "core/base/time.h"

#include <math.h>
#include <stdio.h>

#define NOT_A_TIME "is not a time: write milliseconds since 1970, or 2026-06-20 14:30:00"

static bool is_one_of(lv_str text, const char *words)
{
    for (lv_str rest = lv_str_of(words); rest.size > 0;)
        if (lv_str_equal_nocase(text, lv_str_take_until(&rest, ' ')))
            return true;
    return false;
}

const char *lv_spelt_flag(lv_str text, bool *flag)
{
    *flag = is_one_of(text, "true t yes y 1");
    return *flag || text.size == 0 || is_one_of(text, "false f no n 0") ? NULL : "is neither true nor false";
}

static lv_str take_span(lv_str *s, const char *bytes)
{
    size_t size = 0;
    while (size < s->size && s->data[size] && strchr(bytes, s->data[size]))
        size++;
    lv_str span = lv_str_first(*s, size);
    *s = lv_str_from(*s, size);
    return span;
}

static lv_str take_digits(lv_str *s)
{
    return take_span(s, "0123456789");
}

/* Besides these, the bytes of the no-break spaces and of the curly apostrophe. */
static lv_str take_separator(lv_str *s)
{
    return take_span(s, ",.'_ \xc2\xa0\xe2\x80\xaf\x99");
}

/* Takes a whole number with any separator between its thousands, and leaves its fraction. */
static bool take_grouped(lv_str *s, int64_t *number)
{
    lv_str digits = take_digits(s), separator = {0};
    if (!lv_str_to_int(digits, number))
        return false;
    for (lv_str rest = *s; digits.size <= 3 && rest.size > 0; *s = rest) {
        lv_str next = take_separator(&rest);
        int64_t group;
        digits = take_digits(&rest);
        if (digits.size != 3 || (separator.size && !lv_str_equal(next, separator)))
            break;
        separator = next;
        if (!lv_str_to_int(digits, &group) || *number > INT64_MAX / 1000 - 1)
            return false;
        *number = *number * 1000 + group;
    }
    return true;
}

static bool parse_decimal(lv_str text, int64_t *number, bool *has_fraction)
{
    lv_str_take_prefix(&text, LV_STR("+"));
    if (!take_grouped(&text, number))
        return false;
    if (lv_str_take_prefix(&text, LV_STR(".")) || lv_str_take_prefix(&text, LV_STR(",")))
        take_span(&text, "0");
    else if (text.size > 0)
        return false;
    *has_fraction = take_digits(&text).size > 0;
    return text.size == 0;
}

static bool has_exponent(lv_str text)
{
    return take_span(&text, "0123456789.,").size > 0 && take_span(&text, "Ee").size == 1;
}

/* A size is only reported, so one that a spreadsheet has rounded will do. */
static bool parse_scientific(lv_str text, int64_t *number)
{
    char *copy = lv_str_dup(text), *end;
    double value = strtod(copy, &end);
    bool ok = end == copy + text.size && value < 1e18;
    free(copy);
    *number = ok ? llround(value) : 0;
    return ok;
}

const char *lv_spelt_number(lv_str text, int64_t *number)
{
    bool has_fraction;
    bool ok = has_exponent(text) ? parse_scientific(text, number)
                                 : parse_decimal(text, number, &has_fraction) && !has_fraction;
    return ok ? NULL : "is not a whole number of bytes";
}

/* Each unit is taken only for the years 1998 to 2255, so that no number has two readings, and one that
 * was cut short or counts days has none. */
const char *lv_epoch_time(int64_t number, int64_t *ms)
{
    const int64_t first_second = 900000000, last_second = 9000000000;
    *ms = 0;
    for (int64_t ticks = 1; number != 0 && ticks <= 1000000000; ticks *= 1000)
        if (number / ticks >= first_second && number / ticks < last_second)
            *ms = ticks == 1 ? number * 1000 + 999 : number / (ticks / 1000);
    return number == 0 || *ms != 0 ? NULL : NOT_A_TIME;
}

static lv_str take_letters(lv_str *s)
{
    return take_span(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

static int month_named(lv_str word)
{
    lv_str names =
        LV_STR("january february march april may june july august september october november december");
    for (int month = 1; word.size >= 3 && names.size > 0; month++)
        if (lv_str_starts_nocase(lv_str_take_until(&names, ' '), word))
            return month;
    return 0;
}

typedef struct date_part {
    int value;
    size_t digits; /* 0 for the name of a month */
    bool before_dot;
} date_part;

static bool take_date_part(lv_str *s, date_part *part)
{
    take_span(s, "-/., ");
    lv_str digits = take_digits(s);
    int64_t value = 0;
    if (digits.size == 0)
        value = month_named(take_letters(s));
    else if (digits.size > 4 || !lv_str_to_int(digits, &value))
        return false;
    *part = (date_part){(int)value, digits.size, lv_str_starts(*s, LV_STR("."))};
    return value > 0;
}

static const char *take_date(lv_str *s, lv_civil *date)
{
    lv_str after_weekday = *s;
    if (is_one_of(lv_str_first(take_letters(&after_weekday), 3), "mon tue wed thu fri sat sun"))
        *s = after_weekday;
    date_part a, b, c;
    if (!take_date_part(s, &a) || !take_date_part(s, &b) || !take_date_part(s, &c) || c.digits == 0)
        return NOT_A_TIME;
    if (a.digits == 4) {
        *date = (lv_civil){.year = a.value, .month = b.value, .day = c.value};
        return NULL;
    }
    if (c.digits != 4)
        return "has no four-digit year: write it as 2026-06-20 14:30:00";
    bool day_first = a.digits > 0 && (b.digits == 0 || a.value > 12 || (a.before_dot && b.value <= 12));
    if (!day_first && a.digits > 0 && b.value <= 12 && a.value != b.value)
        return "could have the day or the month first: write it as 2026-06-20 14:30:00";
    *date = (lv_civil){
        .year = c.value, .month = day_first ? b.value : a.value, .day = day_first ? a.value : b.value};
    return NULL;
}

/* Rewrites the time in the one form that lv_time_parse takes. */
static const char *parse_time_of_day(lv_civil date, lv_str s, int64_t *ms)
{
    take_span(&s, "Tt, ");
    if (s.size == 0)
        s = LV_STR("23:59:59.999");
    int64_t hour;
    if (!lv_str_to_int(take_digits(&s), &hour) || hour > 23)
        return NOT_A_TIME;
    lv_str minutes = take_span(&s, "0123456789:."), zone = lv_str_trim(s), after_word = zone;
    lv_str word = take_letters(&after_word);
    if (is_one_of(word, "am pm"))
        hour = hour % 12 + (is_one_of(word, "pm") ? 12 : 0);
    if (is_one_of(word, "am pm gmt utc z"))
        zone = lv_str_trim(after_word);
    char text[128];
    int size = snprintf(text, sizeof text, "%04d-%02d-%02d %02d%.*s%.*s", date.year, date.month, date.day,
                        (int)hour, LV_STR_ARG(minutes), LV_STR_ARG(zone));
    return size < (int)sizeof text && lv_time_parse(lv_str_of(text), ms) ? NULL : NOT_A_TIME;
}

const char *lv_spelt_time(lv_str text, int64_t *ms)
{
    int64_t number;
    bool has_fraction;
    if (parse_decimal(text, &number, &has_fraction))
        return lv_epoch_time(number, ms);
    if (has_exponent(text))
        return "may have lost digits to a spreadsheet: format the column as a whole number";
    lv_civil date;
    const char *problem = take_date(&text, &date);
    return problem ? problem : parse_time_of_day(date, text, ms);
}
