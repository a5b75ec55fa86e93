/* What each finding is called, and what to do about it. */
#pragma once

#include "coordinator/explain/findings.h"

/* Sets "kind", "what", "held_by", "remedy" and "commands", which are whole lines for a shell, in order. */
void lv_describe_finding(const lv_run *run, const lv_findings *findings, const lv_finding *finding,
                         json_object *json);
