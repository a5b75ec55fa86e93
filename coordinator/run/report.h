/* A run as people and programs read it. */
#pragma once

#include "coordinator/run/run.h"

#define LV_RUN_COLUMNS "      listed   to delete     deleted        size"

/* The table, the cutoff, and the files and bytes of each verdict. */
void lv_report_add_plan(const lv_run *run, lv_buf *lines);
void lv_report_add_heading(const lv_run *run, lv_buf *lines);
/* What follows the plan: for a dry run the first paths and the next command, else what was deleted. */
void lv_report_add_outcome(const lv_run *run, bool succeeded, int64_t elapsed_ms, lv_buf *lines);
/* Fills in the turn's JSON and its cells, however far the run came. */
void lv_report_fill_turn(const lv_run *run, int64_t elapsed_ms);
/* {"live": {"files": 1, "bytes": 2}, ...}, for the verdicts of files. */
json_object *lv_report_tally(const lv_tally *tally);
