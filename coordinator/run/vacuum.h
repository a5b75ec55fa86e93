/* The whole of a vacuum, for every command that is one: vacuum, apply, expire-snapshots, remove-orphans. */
#pragma once

#include "coordinator/run/request.h"

/* Plans, sweeps and reports each table that the command line names. */
LV_MUST_USE bool lv_vacuum_tables(const lv_args *args, const lv_run_request *request, lv_error *err);
