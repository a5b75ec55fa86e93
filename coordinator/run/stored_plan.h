/* A plan in a file or at a URL: its header, and saving and loading it (safety rule 9). */
#pragma once

#include "coordinator/run/run.h"

/* Replaces what is at `destination` in one step. */
LV_MUST_USE bool lv_stored_plan_save(const lv_run *run, const lv_spool *entries, const char *destination,
                                     lv_error *err);
/* The caller owns *header. */
LV_MUST_USE bool lv_stored_plan_load(lv_context *context, const char *source, json_object **header,
                                     lv_spool *entries, lv_error *err);

/* Sets the policy to the one that made the plan. What it allocates goes in `arena`. */
LV_MUST_USE bool lv_stored_plan_read_policy(json_object *header, lv_arena *arena, lv_run_request *request,
                                            lv_error *err);
/* Refuses unless the marked table has the plan's format, id and roots. */
LV_MUST_USE bool lv_stored_plan_check_table(json_object *header, const lv_table *table, lv_error *err);
bool lv_stored_plan_is_stale(json_object *header, int64_t now_ms);
