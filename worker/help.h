/* The text of --help, and of the manual page. */
#pragma once

extern const char lv_worker_help[];
