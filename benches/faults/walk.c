/* A uniform random walk on the battery manager: `walk SEED STEPS RIGHT.so FAULTY.so...`.
   For each faulty version it prints the first step that differs from the right one's, or 0.
   The ranges and tolerances are those of battery.tspec. */

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bms.h"

typedef struct {
    void (*init)(uint32_t);
    void (*step)(const BmsIn *, BmsOut *);
} Version;

static uint64_t state;

/* SplitMix64. */
static int64_t draw(int64_t low, int64_t high) {
    uint64_t z = state += 0x9E3779B97F4A7C15u;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9u;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBu;
    return low + (int64_t)((z ^ (z >> 31)) % (uint64_t)(high - low + 1));
}

static Version load(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        exit(EXIT_FAILURE);
    }
    Version version;
    *(void **)&version.init = dlsym(library, "bms_init");
    *(void **)&version.step = dlsym(library, "bms_step");
    return version;
}

static bool agree(BmsOut a, BmsOut b) {
    return a.neg == b.neg && a.pre == b.pre && a.pos == b.pos && a.f_ov == b.f_ov && a.f_ot == b.f_ot &&
           a.f_pre == b.f_pre && a.fan == b.fan && a.odo == b.odo && fabs(a.amps - b.amps) <= 0.001 &&
           fabs(a.amps_filt - b.amps_filt) <= 0.01 && fabs(a.limit_kw - b.limit_kw) <= 0.01;
}

static long first_difference(Version right, Version faulty, long steps) {
    /* The spec offers `init` only as the first step. */
    uint32_t odo_nvm = (uint32_t)draw(0, UINT32_MAX);
    right.init(odo_nvm);
    faulty.init(odo_nvm);
    for (long step = 2; step <= steps; step++) {
        BmsIn in;
        in.key = draw(0, 1);
        in.clear = draw(0, 1);
        in.cell_mv = (uint16_t)draw(0, 5000);
        in.temp = (int16_t)draw(-40, 125);
        in.link_v = (uint16_t)draw(0, 8000);
        in.pack_v = (uint16_t)draw(0, 8000);
        in.i_raw = (uint16_t)draw(0, 4095);
        in.pulses = (uint8_t)draw(0, 255);
        BmsOut expected, actual;
        right.step(&in, &expected);
        faulty.step(&in, &actual);
        if (!agree(expected, actual))
            return step;
    }
    return 0;
}

int main(int count, char **arguments) {
    for (int faulty = 4; faulty < count; faulty++) {
        state = strtoull(arguments[1], NULL, 10);
        printf("%ld\n", first_difference(load(arguments[3]), load(arguments[faulty]), atol(arguments[2])));
    }
}
