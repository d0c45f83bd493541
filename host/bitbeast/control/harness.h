/* Joins a network to a plant: from values in their own units to levels, and from levels to
 * commands in theirs. It is scaling.py of the model package, for speed. */
#include "kernel.h"

enum { LINEAR, DIFFERENCE, CHOICE, INTEGER };

/* Doubles throughout, so that each is a row of one array. */
typedef struct { double source, middle, span, full, gain, offset, shift; } sensor;
typedef struct { double kind, outputs, middle, half, rest; } motor;

typedef struct {
    const sensor *sensors;
    const motor *motors;
    const double *precedence; /* for each motor, the places of its outputs */
    double *values, *commands;
    double *signals; /* of the inputs, and then of the outputs */
    bb_code *levels; /* scratch, for either */
    int32_t inputs, outputs, motor_count, powered;
} harness;

static double within(double x, double low, double high) { return x > low ? x < high ? x : high : low; }

static void read_levels(harness *h) {
    for (int32_t i = 0; i < h->inputs; i++) {
        const sensor *s = h->sensors + i;
        const double signal = within((h->values[(int32_t)s->source] - s->middle) / s->span + 0.5, 0, 1);
#if BB_BITS
        const int64_t reading = (int32_t)(signal * s->full + 0.5);
        const int64_t level = (reading * (int64_t)s->gain + (int64_t)s->offset) >> (int32_t)s->shift;
        h->levels[i] = (bb_code)(level < 0 ? 0 : level > BB_TOP ? BB_TOP : level);
#else
        h->levels[i] = within(signal * s->gain + s->offset, 0, 1);
#endif
    }
}

static double command(const motor *m, const bb_code *levels, const double *precedence) {
    const bb_code top = BB_BITS ? BB_TOP : 1;
    if (m->kind == LINEAR) return m->middle + (2 * bb_to_signal(levels[0]) - 1) * m->half;
    if (m->kind == DIFFERENCE) {
        const bb_code gap = 5 * (levels[0] - levels[1]);
        return m->middle + ((gap > top) + (gap > 3 * top) - (gap < -top) - (gap < -3 * top)) * m->half / 2;
    }
    if (m->kind == INTEGER) return m->middle - m->half + (int32_t)((4 * levels[0] * m->half + top) / (2 * top));
    int32_t largest = m->outputs == 1 ? 2 * levels[0] > top : (int32_t)precedence[0];
    for (int32_t i = 1; i < m->outputs; i++)
        if (levels[(int32_t)precedence[i]] > levels[largest]) largest = (int32_t)precedence[i];
    return m->middle - m->half + largest;
}

static void write_commands(harness *h) {
    const bb_code *levels = h->levels;
    for (int32_t i = 0; i < h->motor_count; levels += (int32_t)h->motors[i++].outputs)
        h->commands[i] = h->powered ? command(h->motors + i, levels, h->precedence + (levels - h->levels)) : h->motors[i].rest;
}

void harness_sense(harness *h) {
    read_levels(h);
    for (int32_t i = 0; i < h->inputs; i++) h->signals[i] = bb_to_signal(h->levels[i]);
}

void harness_act(harness *h) {
    for (int32_t i = 0; i < h->outputs; i++) h->levels[i] = bb_to_level(h->signals[h->inputs + i]);
    write_commands(h);
}

void harness_think(harness *h, bb_slot *slot) {
    read_levels(h);
    bb_step(slot, h->levels, h->levels);
    write_commands(h);
}
