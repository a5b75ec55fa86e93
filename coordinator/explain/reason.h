/* A verdict and its evidence, in words and as JSON. */
#pragma once

#include "coordinator/explain/evidence.h"

/* The caller owns the result. Its "reason" is the whole in one sentence. */
json_object *lv_explain(const lv_run *run, const lv_evidence *evidence);
