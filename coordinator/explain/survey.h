/* What the commands that only look have in common: a vacuum's dry run, under one retention or several. */
#pragma once

#include "coordinator/run/run.h"

/* For those that explain a whole table. */
extern const lv_option lv_survey_options[];

/* As lv_run_request_read, for a dry run that takes any retention. */
LV_MUST_USE bool lv_survey_request_read(lv_args *args, lv_run_request *request, lv_error *err);

/* Plans again over `listing`, which the first plan observed, without repeating its warnings. `retain_ms` is
 * LV_UNSET for the table's own. The run's request is `request` afterwards, which must outlive it. */
LV_MUST_USE bool lv_survey_replan(lv_run *run, lv_run_request *request, const lv_spool *listing,
                                  int64_t retain_ms, lv_error *err);

/* The reason of a hold on a table that has been marked; its data is NULL if there is none. */
lv_str lv_survey_hold(const lv_run *run);
void lv_survey_add_hold(const lv_run *run, lv_buf *lines);
/* Sets "format", "version" and "hold". */
void lv_survey_fill_json(const lv_run *run, json_object *json);
/* "version" or "snapshot". */
const char *lv_version_noun(const lv_table *table);
