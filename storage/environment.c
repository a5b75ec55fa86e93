#include "storage/environment.h"

#include "core/base/time.h"

#include <errno.h>
#include <stdio.h>

enum { LARGEST_FILE = 4 << 20, READ_SIZE = 4096, DEFAULT_STALL_SECONDS = 30 };

lv_str lv_env_first(const char *const *names)
{
    for (; *names; names++) {
        lv_str value = lv_str_of(getenv(*names));
        if (value.size)
            return value;
    }
    return LV_STR("");
}

static bool is_one_of(lv_str value, const char *words)
{
    for (lv_str rest = lv_str_of(words); rest.size;)
        if (lv_str_equal_nocase(value, lv_str_take_until(&rest, ' ')))
            return true;
    return false;
}

bool lv_setting_is_on(lv_str value)
{
    return is_one_of(value, "true yes on 1");
}

bool lv_setting_is_off(lv_str value)
{
    return is_one_of(value, "false no off 0");
}

/* Returns 0 or an errno. */
static int read_all(FILE *file, lv_buf *contents)
{
    contents->size = 0;
    while (!feof(file)) {
        contents->size += fread(lv_buf_reserve(contents, READ_SIZE), 1, READ_SIZE, file);
        if (ferror(file))
            return errno;
        if (contents->size > LARGEST_FILE)
            return EFBIG;
    }
    return 0;
}

bool lv_settings_file_read(lv_str path, lv_buf *contents, lv_error *err)
{
    char *name = lv_str_dup(path);
    FILE *file = fopen(name, "re");
    int failure = file ? read_all(file, contents) : errno;
    if (file)
        fclose(file);
    free(name);
    bool absent = failure == ENOENT || failure == ENOTDIR;
    return !failure ||
           lv_fail(err, absent ? LV_NOT_FOUND : LV_FAILED, "%.*s: %s", LV_STR_ARG(path), strerror(failure));
}

int lv_stall_seconds(void)
{
    int64_t ms;
    lv_error ignored;
    if (!lv_duration_parse(lv_env("LAKEVAC_STALL_TIMEOUT"), &ms, &ignored))
        return DEFAULT_STALL_SECONDS;
    return (int)LV_MAX(LV_MIN(ms, LV_HOUR) / LV_SECOND, 1);
}
