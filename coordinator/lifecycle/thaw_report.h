/* The estimate that `lifecycle thaw` shows, and its question. */
#pragma once

#include "coordinator/lifecycle/subject.h"
#include "core/lifecycle/thaw.h"

/* Fills in the turn's JSON, and prints the estimate unless that JSON is all that is wanted. */
void lv_report_thaw_plan(const lv_subject *subject, const lv_thaw_plan *plan);
/* True with --yes. Without a terminal it fails with LV_USAGE, and on any answer but yes with LV_REFUSED. */
LV_MUST_USE bool lv_confirm_thaw(const lv_subject *subject, const lv_thaw_plan *plan, lv_error *err);
