/* Counts the steps that reach the battery's driver, through the linker's `--wrap`. */

#include <stdio.h>

#include "interface.h"

static long steps;

void __real_driver_init(int64_t);
StepOutputs __real_driver_step(bool, bool, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t);

void __wrap_driver_init(int64_t odo_nvm) {
    steps++;
    __real_driver_init(odo_nvm);
}

StepOutputs __wrap_driver_step(bool key, bool clear, int64_t cell_mv, int64_t temp, int64_t link_v,
                               int64_t pack_v, int64_t i_raw, int64_t pulses) {
    steps++;
    return __real_driver_step(key, clear, cell_mv, temp, link_v, pack_v, i_raw, pulses);
}

__attribute__((destructor)) static void report(void) { fprintf(stderr, "%ld\n", steps); }
