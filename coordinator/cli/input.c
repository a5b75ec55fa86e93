#include "coordinator/cli/input.h"

#include <errno.h>
#include <stdio.h>

enum { LARGEST_INPUT = 256 << 20, STEP = 64 << 10 };

bool lv_read_input(const char *path, lv_buf *contents, lv_error *err)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    while (file && !feof(file) && !ferror(file) && contents->size <= LARGEST_INPUT) {
        char *end = lv_buf_reserve(contents, STEP);
        contents->size += fread(end, 1, STEP, file);
    }
    bool ok =
        (file && feof(file)) ||
        lv_fail(err, LV_USAGE, "%s", contents->size > LARGEST_INPUT ? "it is over 256 MiB" : strerror(errno));
    if (file && file != stdin)
        fclose(file);
    return ok;
}
