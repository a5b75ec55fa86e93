/* A table's lifecycle, for `lifecycle set` and `lifecycle show`. */
#pragma once

#include "coordinator/lifecycle/subject.h"

#define LV_POLICY_COLUMNS "column            drop after    archive after  class              "

/* Fills in the turn, and prints the report of a table that is alone. */
void lv_report_policy(const lv_subject *subject, const lv_prices *prices);
