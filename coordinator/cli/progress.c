#include "coordinator/cli/progress.h"

#include "coordinator/cli/output.h"
#include "core/base/time.h"
#include "storage/system.h"

enum { LIVE_EVERY_MS = 200, FIRST_PLAIN_LINE_MS = 5000, PLAIN_EVERY_MS = 15000 };

lv_progress lv_progress_new(void)
{
    lv_progress progress = {.enabled = true, .live = lv_log_is_live(), .run_start_ms = lv_monotonic_ms()};
    progress.next_line_ms = progress.run_start_ms + (progress.live ? LIVE_EVERY_MS : FIRST_PLAIN_LINE_MS);
    return progress;
}

void lv_progress_begin(lv_progress *progress, const char *activity, const char *noun, int64_t total)
{
    progress->activity = activity;
    progress->noun = noun;
    progress->total = total;
    progress->phase_start_ms = lv_monotonic_ms();
}

static void add_clock(lv_buf *line, int64_t ms)
{
    if (ms < LV_MINUTE)
        lv_buf_printf(line, "0:%02d", (int)(ms / LV_SECOND));
    else
        lv_buf_printf(line, "%s", lv_elapsed_text(ms).text);
}

static void describe(const lv_progress *progress, int64_t done, int64_t workers, int64_t now_ms, lv_buf *line)
{
    double per_ms = (double)done / (double)LV_MAX(now_ms - progress->phase_start_ms, 1);
    bool has_total = progress->total > 0 && done <= progress->total;
    lv_buf_add_byte(line, '[');
    add_clock(line, now_ms - progress->run_start_ms);
    lv_buf_printf(line, "] %s  ", progress->activity);
    if (has_total)
        lv_buf_printf(line, "%d%%  %s / ", (int)(100.0 * (double)done / (double)progress->total),
                      lv_text_count(done).text);
    lv_buf_printf(line, "%s %s  %s/s", lv_text_count(has_total ? progress->total : done).text, progress->noun,
                  lv_text_count((int64_t)(per_ms * 1000)).text);
    if (workers != LV_UNSET)
        lv_buf_printf(line, "  %s", workers ? lv_text_amount(workers, "worker").text : "waiting for workers");
    if (has_total && done > 0) {
        lv_buf_add(line, LV_STR("  "));
        add_clock(line, (int64_t)((double)(progress->total - done) / per_ms));
        lv_buf_add(line, LV_STR(" left"));
    }
}

void lv_progress_update(lv_progress *progress, int64_t done, int64_t workers)
{
    int64_t now_ms = lv_monotonic_ms();
    if (!progress->enabled || now_ms < progress->next_line_ms)
        return;
    progress->next_line_ms = now_ms + (progress->live ? LIVE_EVERY_MS : PLAIN_EVERY_MS);
    lv_buf line = {0};
    describe(progress, done, workers, now_ms, &line);
    if (progress->live)
        lv_log_live(lv_buf_cstr(&line));
    else
        lv_log(LV_LOG_INFO, NULL, "%s", lv_buf_cstr(&line));
    lv_buf_release(&line);
}

void lv_progress_end(lv_progress *progress)
{
    if (progress->live)
        lv_log_live("");
}
