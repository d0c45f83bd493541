/* A network between its sensors and its motors: from readings in their own units to levels, and
 * from levels to commands in theirs. It is scaling.py of the model package, for speed. */
#include <math.h>

#include "kernel.h"

enum { LINEAR, DIFFERENCE, CHOICE, INTEGER };

typedef struct { int32_t source; double middle, span, full, gain, offset, shift; } sensor;
/* Sums are taken from the first reading, so that a large offset costs them no precision. */
typedef struct { double count, outside, first, sum, squares; } tally;
typedef struct { int32_t kind, outputs; double middle, half; } motor;

typedef struct {
    bb_slot slot;
    const sensor *sensors;
    const motor *motors;
    const int32_t *precedence; /* for each motor, the places of its outputs */
    bb_code *levels;           /* of the inputs, and then in their place those of the outputs */
    tally *seen;               /* for each sensor, if anyone is to ask */
    double noise;              /* on each sensor and linear motor, as a share of its range */
    int32_t motor_count;
    uint32_t generator;
} controller;

static double within(double x, double low, double high) { return x > low ? x < high ? x : high : low; }

/* The sum of four uniform bytes is near enough to a Gaussian. */
static double noisy(controller *c, double signal) {
    if (c->noise) {
        const uint32_t r = bb_draw(&c->generator);
        signal += ((int32_t)((r & 255) + (r >> 8 & 255) + (r >> 16 & 255) + (r >> 24)) - 510) * (c->noise / 147.8);
    }
    return within(signal, 0, 1);
}

void controller_reset(controller *c, uint32_t seed, uint32_t slot_seed) {
    c->generator = seed;
    bb_reset(&c->slot, slot_seed);
    for (int32_t i = 0; c->seen && i < c->slot.inputs; i++) c->seen[i] = (tally){0};
}

/* Returns the number, from 1, of a sensor whose reading is not finite; or else 0. */
int32_t controller_sense(controller *c, const double *readings) {
    for (int32_t i = 0; i < c->slot.inputs; i++) {
        const sensor *s = c->sensors + i;
        const double reading = readings[s->source], share = (reading - s->middle) / s->span + 0.5;
        if (!isfinite(reading)) return i + 1;
        if (c->seen) {
            tally *t = c->seen + i;
            if (!t->count++) t->first = reading;
            t->outside += fabs(share - 0.5) > 0.5001;
            t->sum += reading - t->first, t->squares += (reading - t->first) * (reading - t->first);
        }
        const double signal = noisy(c, share);
#if BB_BITS
        const int64_t raw = (int32_t)(signal * s->full + 0.5);
        const int64_t level = (raw * (int64_t)s->gain + (int64_t)s->offset) >> (int32_t)s->shift;
        c->levels[i] = (bb_code)(level < 0 ? 0 : level > BB_TOP ? BB_TOP : level);
#else
        c->levels[i] = within(signal * s->gain + s->offset, 0, 1);
#endif
    }
    return 0;
}

static double command(controller *c, const motor *m, const bb_code *levels, const int32_t *precedence) {
    const bb_code top = BB_BITS ? BB_TOP : 1;
    if (m->kind == LINEAR) return m->middle + (2 * noisy(c, levels[0] / (double)top) - 1) * m->half;
    if (m->kind == INTEGER) return m->middle - m->half + (int32_t)((4 * levels[0] * m->half + top) / (2 * top));
    if (m->kind == DIFFERENCE) {
        const bb_code gap = 5 * (levels[0] - levels[1]);
        return m->middle + ((gap > top) + (gap > 3 * top) - (gap < -top) - (gap < -3 * top)) * m->half / 2;
    }
    int32_t largest = m->outputs == 1 ? 2 * levels[0] > top : precedence[0];
    for (int32_t i = 1; i < m->outputs; i++)
        if (levels[precedence[i]] > levels[largest]) largest = precedence[i];
    return m->middle - m->half + largest;
}

void controller_act(controller *c, double *commands) {
    for (int32_t i = 0, at = 0; i < c->motor_count; at += c->motors[i++].outputs)
        commands[i] = command(c, c->motors + i, c->levels + at, c->precedence + at);
}

/* Returns as controller_sense does. */
int32_t controller_predict(void *policy, const double *readings, double *commands) {
    controller *c = policy;
    const int32_t unsound = controller_sense(c, readings);
    if (unsound) return unsound;
    bb_step(&c->slot, c->levels, c->levels);
    controller_act(c, commands);
    return 0;
}
