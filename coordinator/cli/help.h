/* The text of --help. */
#pragma once

#include "coordinator/cli/command.h"

/* Lists the commands whose names start with `prefix`. */
void lv_help_add_overview(const char *prefix, lv_buf *out);
void lv_help_add_command(const lv_command *command, lv_buf *out);
