/* Steps one network. No heap and no library calls; the caller owns every array.
 * model.h is generated from the neuron model, and holds all of its arithmetic. */
#ifndef BB_KERNEL_H
#define BB_KERNEL_H

#include "generator.h"
#include "model.h"

enum { BB_SYNC, BB_ASYNC, BB_ORDERED };

#ifdef BB_COMPACT /* for a microcontroller's RAM */
typedef uint16_t bb_index, bb_entry;
typedef uint8_t bb_kind, bb_weight;
#else
typedef int32_t bb_index, bb_kind;
typedef bb_code bb_entry, bb_weight;
#endif

typedef struct {
    const bb_index *ends;         /* where each neuron's links end */
    const bb_index *sources;      /* for each link: a neuron, or neurons + an input */
    const bb_kind *kinds;
    const bb_weight *weights;
    const bb_code *parameters;    /* BB_PARAMETERS for each neuron */
    const bb_index *table_starts; /* where each neuron's own table starts */
    const bb_entry *tables;
    const bb_index *outputs;      /* the neuron behind each motor */
    bb_code *state;               /* BB_VARIABLES for each neuron */
    bb_code *signals;             /* scratch: BB_EMITS for each neuron and input */
    int32_t neurons, inputs, motors;
    int32_t timing, iterations, jitter, random_start;
    uint32_t generator;
} bb_slot;

static inline void bb_reset(bb_slot *slot, uint32_t seed) {
    slot->generator = seed;
    for (int32_t n = 0; n < slot->neurons; n++)
        bb_start(slot->parameters + n * BB_PARAMETERS, slot->state + n * BB_VARIABLES,
                 bb_draw(&slot->generator), slot->random_start);
}

static inline void bb_update_neuron(bb_slot *slot, int32_t n) {
    bb_total totals[BB_KINDS + 1] = {0};
    const int32_t end = slot->ends[n];
    for (int32_t link = n ? slot->ends[n - 1] : 0; link < end; link++)
        bb_synapse(slot->kinds[link], slot->weights[link],
                   slot->signals + slot->sources[link] * BB_EMITS, totals);
#if BB_HAS_TABLE
    totals[0] = slot->tables[slot->table_starts[n] + totals[0]] & BB_TOP;
#endif
#if BB_NOISE_BITS
    const uint32_t noise = bb_draw(&slot->generator) >> (32 - BB_NOISE_BITS);
#else
    const uint32_t noise = 0;
#endif
    bb_update(slot->parameters + n * BB_PARAMETERS, slot->state + n * BB_VARIABLES, totals, noise);
}

static inline void bb_publish(bb_slot *slot, int32_t n) {
    bb_emit(slot->state + n * BB_VARIABLES, slot->signals + n * BB_EMITS);
}

/* One tick: from a level for each input to a level for each motor, which may share an array. */
static inline void bb_step(bb_slot *slot, const bb_code *inputs, bb_code *motors) {
    const int32_t neurons = slot->neurons, timing = slot->timing;
    for (int32_t i = 0; i < slot->inputs; i++)
        bb_sense(inputs[i], slot->signals + (neurons + i) * BB_EMITS);
    int32_t iterations = slot->iterations;
    if (slot->jitter)
        iterations += bb_below(&slot->generator, slot->jitter + 1);
    while (iterations--) {
        for (int32_t n = 0; n < neurons; n++)
            bb_publish(slot, n);
        for (int32_t turn = 0; turn < neurons; turn++) {
            const int32_t n = timing == BB_ASYNC ? bb_below(&slot->generator, neurons) : turn;
            bb_update_neuron(slot, n);
            if (timing != BB_SYNC)
                bb_publish(slot, n);
        }
    }
    for (int32_t i = 0; i < slot->motors; i++)
        motors[i] = slot->state[slot->outputs[i] * BB_VARIABLES + BB_MOTOR];
}

#endif
