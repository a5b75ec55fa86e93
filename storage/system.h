/* The operating system's clocks and randomness. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int64_t lv_wall_ms(void);
/* Goes on while the process is stopped or the machine sleeps, as leases need. */
int64_t lv_monotonic_ms(void);
void lv_sleep_ms(int64_t ms);
void lv_random_bytes(void *bytes, size_t size);
