/* The operating system: clocks, randomness, and the settings of a process. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int64_t lv_wall_ms(void);
/* Goes on while the process is stopped or the machine sleeps, as leases need. */
int64_t lv_monotonic_ms(void);
void lv_sleep_ms(int64_t ms);
void lv_random_bytes(void *bytes, size_t size);
/* How many this process may run on. */
size_t lv_core_count(void);

/* For the start of main: ignores SIGPIPE and SIGXFSZ, allows as many descriptors as the system will, and
 * fills any of the first three that is closed, so that no file or socket is taken for standard output. */
void lv_prepare_process(void);
/* Hands memory that has been freed back to the system, between the phases of a run. */
void lv_return_free_memory(void);
