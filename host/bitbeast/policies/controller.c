/* A network between its sensors and its motors. */
#include "kernel.h"
#include "scaling.h"

/* Sums are taken from the first reading, so that a large offset costs them no precision. */
typedef struct { double count, outside, first, sum, squares; } tally;

typedef struct {
    bb_slot slot;
    const int32_t *sources;    /* the reading behind each sensor */
    const sensor *sensors;
    const motor *motors;
    const int32_t *precedence; /* for each motor, the places of its outputs */
    bb_code *levels;           /* of the inputs, and then in their place those of the outputs */
    tally *seen;               /* for each sensor, if anyone is to ask */
    double noise;              /* on each sensor and linear motor, as a share of its range */
    int32_t motor_count;
    uint32_t generator;
} controller;

/* The sum of four uniform bytes is near enough to a Gaussian. */
static double noise(controller *c) {
    if (!c->noise) return 0;
    const uint32_t r = bb_draw(&c->generator);
    return ((int32_t)((r & 255) + (r >> 8 & 255) + (r >> 16 & 255) + (r >> 24)) - 510) * (c->noise / 147.8);
}

void controller_reset(controller *c, uint32_t seed, uint32_t slot_seed) {
    c->generator = seed;
    bb_reset(&c->slot, slot_seed);
    for (int32_t i = 0; c->seen && i < c->slot.inputs; i++) c->seen[i] = (tally){0};
}

/* Returns the number, from 1, of a sensor whose reading is not finite; or else 0. */
int32_t controller_sense(controller *c, const double *readings) {
    for (int32_t i = 0; i < c->slot.inputs; i++) {
        const double reading = readings[c->sources[i]], share = share_of(c->sensors[i], reading);
        if (!isfinite(reading)) return i + 1;
        if (c->seen) {
            tally *t = c->seen + i;
            if (!t->count++) t->first = reading;
            t->outside += fabs(share - 0.5) > 0.5001;
            t->sum += reading - t->first, t->squares += (reading - t->first) * (reading - t->first);
        }
        c->levels[i] = level_of(c->sensors[i], share + noise(c));
    }
    return 0;
}

static double command(controller *c, const motor *m, const bb_code *levels, const int32_t *precedence) {
    if (m->kind == LINEAR) return linear_command(*m, levels[0], noise(c));
    if (m->kind == INTEGER) return m->middle - m->half + (int32_t)((4 * levels[0] * m->half + TOP) / (2 * TOP));
    if (m->kind == DIFFERENCE) return difference_command(*m, levels[0], levels[1]);
    int32_t largest = m->outputs == 1 ? 2 * levels[0] > TOP : precedence[0];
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
