/* Many controllers side by side, each as controller.c has one. */
#include "constants.h"
#include "lanes.h"
#include "scaling.h"

typedef struct {
    bb_lanes networks;
    const int32_t *sources;  /* the reading behind each sensor */
    const sensor *sensors;   /* these two have a row for each controller */
    const motor *motors;     /* which are linear, or differences */
    double *own;             /* a row of LANES for each number of each sensor, and then each motor */
    int32_t motor_count;
} controllers;

void controllers_load(void *self, int32_t lane, int32_t member, uint32_t seed) {
    controllers *c = self;
    const int32_t inputs = c->networks.brood.inputs;
    double *own = c->own;
    bb_load_lane(&c->networks, lane, member, seed);
    for (int32_t i = 0; i < inputs; i++, own += 5 * LANES) {
        const sensor s = c->sensors[(int64_t)member * inputs + i];
        LANE(own, 0) = s.middle, LANE(own, 1) = s.span, LANE(own, 2) = s.full;
        LANE(own, 3) = s.gain, LANE(own, 4) = s.offset;
    }
    for (int32_t i = 0; i < c->motor_count; i++, own += 2 * LANES) {
        const motor m = c->motors[(int64_t)member * c->motor_count + i];
        LANE(own, 0) = m.middle, LANE(own, 1) = m.half;
    }
}

/* Returns whether every reading was finite. */
int32_t controllers_predict(void *self, const double *readings, double *commands) {
    controllers *c = self;
    const bb_brood *b = &c->networks.brood;
    const double *own = c->own;
    int64_t unsound = 0;
    for (int32_t i = 0; i < b->inputs; i++, own += 5 * LANES) {
        const int32_t source = c->sources[i], row = b->neurons + i;
        bb_narrow *signals = c->networks.signals;
        EACH_LANE {
            const sensor s = {LANE(own, 0), LANE(own, 1), LANE(own, 2), LANE(own, 3), LANE(own, 4)};
            unsound |= !isfinite(LANE(readings, source));
            bb_sense_lane(signals, lane, row, level_of(s, share_of(s, LANE(readings, source))));
        }
    }
    bb_step_lanes(&c->networks);
    for (int32_t i = 0, at = 0; i < c->motor_count; at += c->motors[i++].outputs, own += 2 * LANES) {
        const bb_code *levels = c->networks.state + BB_MOTOR * LANES;
        const int32_t first = b->outputs[at] * BB_VARIABLES, last = b->outputs[at + c->motors[i].outputs - 1] * BB_VARIABLES;
        if (c->motors[i].kind == LINEAR)
            EACH_LANE LANE(commands, i) = linear_command((motor){0, 0, LANE(own, 0), LANE(own, 1)}, LANE(levels, first), 0);
        else
            EACH_LANE LANE(commands, i) = difference_command((motor){0, 0, LANE(own, 0), LANE(own, 1)}, LANE(levels, first), LANE(levels, last));
    }
    return !unsound;
}
