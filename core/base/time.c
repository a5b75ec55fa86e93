#include "core/base/time.h"

#include <stdio.h>

static bool is_leap(int64_t year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static int days_in_month(int year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && is_leap(year));
}

static int64_t days_before_year(int64_t year)
{
    const int64_t leap_days_before_1970 = 477;
    int64_t leap_days =
        lv_floor_divide(year - 1, 4) - lv_floor_divide(year - 1, 100) + lv_floor_divide(year - 1, 400);
    return (year - 1970) * 365 + leap_days - leap_days_before_1970;
}

int64_t lv_time_from_civil(lv_civil civil)
{
    static const int days_before_month[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int month = LV_MIN(LV_MAX(civil.month, 1), 13);
    int64_t days = days_before_year(civil.year) + days_before_month[month - 1] +
                   (month > 2 && is_leap(civil.year)) + civil.day - 1;
    return days * LV_DAY + civil.hour * LV_HOUR + civil.minute * LV_MINUTE + civil.second * LV_SECOND +
           civil.millisecond;
}

lv_civil lv_time_to_civil(int64_t ms)
{
    int64_t days = lv_floor_divide(ms, LV_DAY);
    int64_t of_day = (ms % LV_DAY + LV_DAY) % LV_DAY;
    int64_t year = 1971 + lv_floor_divide(days * 400, 146097); /* 400 years have that many days */
    while (days_before_year(year) > days)
        year--;
    days -= days_before_year(year);
    int month = 1;
    for (; month < 12 && days >= days_in_month((int)year, month); month++)
        days -= days_in_month((int)year, month);
    return (lv_civil){(int)year,
                      month,
                      (int)days + 1,
                      (int)(of_day / LV_HOUR),
                      (int)(of_day / LV_MINUTE % 60),
                      (int)(of_day / LV_SECOND % 60),
                      (int)(of_day % LV_SECOND)};
}

bool lv_civil_is_valid(lv_civil c)
{
    return c.month >= 1 && c.month <= 12 && c.day >= 1 && c.day <= days_in_month(c.year, c.month) &&
           c.hour >= 0 && c.hour < 24 && c.minute >= 0 && c.minute < 60 && c.second >= 0 && c.second <= 60;
}

static bool take_digits(lv_str *s, size_t count, int *value)
{
    if (s->size < count)
        return false;
    *value = 0;
    for (size_t i = 0; i < count; i++) {
        if (s->data[i] < '0' || s->data[i] > '9')
            return false;
        *value = *value * 10 + (s->data[i] - '0');
    }
    *s = lv_str_from(*s, count);
    return true;
}

static bool take_char(lv_str *s, char c)
{
    if (s->size == 0 || s->data[0] != c)
        return false;
    *s = lv_str_from(*s, 1);
    return true;
}

static bool take_time_of_day(lv_str *s, lv_civil *c)
{
    if (!take_digits(s, 2, &c->hour) || !take_char(s, ':') || !take_digits(s, 2, &c->minute))
        return false;
    if (!take_char(s, ':'))
        return true;
    if (!take_digits(s, 2, &c->second))
        return false;
    if (!take_char(s, '.'))
        return true;
    size_t before = s->size;
    for (int digit, weight = 100; take_digits(s, 1, &digit); weight /= 10)
        c->millisecond += digit * weight;
    return s->size < before;
}

static bool parse_zone(lv_str s, int64_t *offset)
{
    *offset = 0;
    if (s.size == 0 || (s.size == 1 && (s.data[0] == 'Z' || s.data[0] == 'z')))
        return true;
    s = lv_str_trim(s);
    if (lv_str_equal_nocase(s, LV_STR("UTC")))
        return true;
    bool west = take_char(&s, '-');
    int hours, minutes = 0;
    if ((!west && !take_char(&s, '+')) || !take_digits(&s, 2, &hours))
        return false;
    if ((take_char(&s, ':') || s.size) && !take_digits(&s, 2, &minutes))
        return false;
    *offset = (west ? -1 : 1) * (hours * LV_HOUR + minutes * LV_MINUTE);
    return s.size == 0 && hours < 24 && minutes < 60;
}

bool lv_time_parse(lv_str text, int64_t *ms)
{
    lv_str s = lv_str_trim(text);
    lv_civil c = {0};
    int64_t offset = 0;
    if (!take_digits(&s, 4, &c.year) || !take_char(&s, '-') || !take_digits(&s, 2, &c.month) ||
        !take_char(&s, '-') || !take_digits(&s, 2, &c.day))
        return false;
    if (s.size && !((take_char(&s, 'T') || take_char(&s, ' ') || take_char(&s, 't')) &&
                    take_time_of_day(&s, &c) && parse_zone(s, &offset)))
        return false;
    if (!lv_civil_is_valid(c))
        return false;
    *ms = lv_time_from_civil(c) - offset;
    return true;
}

lv_text lv_time_text(int64_t ms)
{
    lv_civil c = lv_time_to_civil(ms);
    lv_text result;
    snprintf(result.text, sizeof result.text, "%04d-%02d-%02d %02d:%02d:%02d UTC", c.year, (uint8_t)c.month,
             (uint8_t)c.day, (uint8_t)c.hour, (uint8_t)c.minute, (uint8_t)c.second);
    return result;
}

lv_text lv_time_rfc3339(int64_t ms)
{
    lv_civil c = lv_time_to_civil(ms);
    lv_text result;
    snprintf(result.text, sizeof result.text, "%04d-%02d-%02dT%02d:%02d:%02d.%03dZ", c.year, (uint8_t)c.month,
             (uint8_t)c.day, (uint8_t)c.hour, (uint8_t)c.minute, (uint8_t)c.second, c.millisecond);
    return result;
}
