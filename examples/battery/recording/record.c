/* Stands in for a vehicle: it drives bms.c for so many cycles, and prints each as a row of CSV. */
#include <stdio.h>
#include <stdlib.h>

#include "../bms.h"

static uint64_t state = 1;

static unsigned below(unsigned bound) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(state >> 33) % bound;
}

#define ONE_OF(values) (values)[below(sizeof(values) / sizeof *(values))]

/* Changes one signal, as a driver or the weather would. */
static void disturb(BmsIn *in) {
    static const uint16_t cells[] = {3700, 3700, 3700, 4100, 4200, 4201};
    static const int16_t temperatures[] = {-10, 25, 25, 35, 36, 39, 40, 45, 50, 59, 60};
    static const uint16_t links[] = {0, 0, 3799, 3800, 4000};
    switch (below(6)) {
    case 0: in->key = below(3) != 0; break;
    case 1: in->clear = !in->clear; break;
    case 2: in->cell_mv = ONE_OF(cells); break;
    case 3: in->temp = ONE_OF(temperatures); break;
    case 4: in->link_v = ONE_OF(links); break;
    default: in->i_raw = (uint16_t)below(4096);
    }
}

int main(int argc, char **argv) {
    static const unsigned spells[] = {1, 1, 2, 5, 10, 20, 50, 600};
    const long cycles = argc > 1 ? atol(argv[1]) : 100000;
    const unsigned long odometer = 4294000000;
    BmsIn in = {.cell_mv = 3700, .temp = 25, .pack_v = 4000, .i_raw = 2048};
    BmsOut out;
    unsigned left = 1;

    puts("ms,call,odo_nvm,key,clear,cell_mv,temp,link_v,pack_v,i_raw,pulses,"
         "neg,pre,pos,f_ov,f_ot,f_pre,fan,amps,amps_filt,limit_kw,odo");
    bms_init(odometer);
    printf("0,init,%lu,,,,,,,,,,,,,,,,,,,\n", odometer);
    for (long cycle = 1; cycle <= cycles; cycle++) {
        if (--left == 0) {
            disturb(&in);
            left = ONE_OF(spells);
        }
        in.pulses = (uint8_t)below(24);
        bms_step(&in, &out);
        printf("%ld,step,,%d,%d,%d,%d,%d,%d,%d,%d,", cycle * 10, in.key, in.clear, in.cell_mv,
               in.temp, in.link_v, in.pack_v, in.i_raw, in.pulses);
        printf("%d,%d,%d,%d,%d,%d,%d,%.9g,%.9g,%.9g,%lu\n", out.neg, out.pre, out.pos, out.f_ov,
               out.f_ot, out.f_pre, out.fan, out.amps, out.amps_filt, out.limit_kw,
               (unsigned long)out.odo);
    }
    return 0;
}
