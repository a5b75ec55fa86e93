/* After a stop: keeps what is left of a plan, and says how to go on. */
#pragma once

#include "coordinator/run/run.h"

/* Puts the command that resumes into the advice of *stop and into the turn's JSON. `left` is NULL if no plan
 * had been sealed. */
void lv_resume_offer(const lv_run *run, const lv_spool *left, lv_error *stop);
