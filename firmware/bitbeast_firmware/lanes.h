/* Steps many networks side by side, each as kernel.h steps one. A loop over the lanes has no
 * branch that the compiler cannot turn into a mask, so it becomes vector instructions.
 * The networks are a Brood of the model package: they share a wiring, and may lack parts of it.
 * A bb_narrow holds a weight, a kind, a signal, or the sum of BB_NARROW_LINKS terms. */
#include "kernel.h"

#define EACH_LANE _Pragma("clang loop vectorize(assume_safety)") for (int32_t lane = 0; lane < LANES; lane++)
#define LANE(array, row) (array)[(int64_t)(row) * LANES + lane]

typedef struct {
    const int32_t *ends, *sources, *outputs, *table_starts;
    const int32_t *lacking, *kinds; /* these five have a row for each network */
    const bb_code *weights, *parameters, *tables;
    int32_t neurons, inputs, links, entries, sparse;
    int32_t timing, iterations, jitter, random_start;
} bb_brood;

/* Each array has a row of LANES for each of its items. */
typedef struct {
    bb_brood brood;
    bb_narrow *kinds, *weights, *signals;
    bb_code *parameters, *state;
    int32_t lacking[LANES], table[LANES];
    uint32_t generator[LANES];
} bb_lanes;

static void bb_load_lane(bb_lanes *all, int32_t lane, int64_t member, uint32_t seed) {
    const bb_brood b = all->brood;
    all->lacking[lane] = b.lacking[member], all->table[lane] = (int32_t)(member * b.entries);
    for (int32_t link = 0; link < b.links; link++) LANE(all->weights, link) = b.weights[member * b.links + link];
    for (int32_t link = 0; (BB_KINDS > 1 || b.sparse) && link < b.links; link++)
        LANE(all->kinds, link) = b.kinds[member * b.links + link];
    for (int32_t n = b.lacking[member]; n < b.neurons; n++) {
        const bb_code *parameters = b.parameters + (member * b.neurons + n) * BB_PARAMETERS;
        bb_code state[BB_VARIABLES];
        bb_start(parameters, state, bb_draw(&seed), b.random_start);
        for (int i = 0; i < BB_PARAMETERS; i++) LANE(all->parameters, n * BB_PARAMETERS + i) = parameters[i];
        for (int i = 0; i < BB_VARIABLES; i++) LANE(all->state, n * BB_VARIABLES + i) = state[i];
    }
    all->generator[lane] = seed;
}

static inline void bb_sense_lane(bb_narrow *signals, int32_t lane, int32_t row, bb_code level) {
    bb_code own[BB_EMITS + 1];
    bb_sense(level, own);
    for (int i = 0; i < BB_EMITS; i++) LANE(signals, row * BB_EMITS + i) = own[i];
}

static inline void bb_publish_lanes(const bb_lanes *all, int32_t n) {
    EACH_LANE {
        bb_code state[BB_VARIABLES], own[BB_EMITS + 1];
        for (int i = 0; i < BB_VARIABLES; i++) state[i] = LANE(all->state, n * BB_VARIABLES + i);
        bb_emit(state, own);
        for (int i = 0; i < BB_EMITS; i++) LANE(all->signals, n * BB_EMITS + i) = own[i];
    }
}

static inline void bb_gather_lanes(const bb_lanes *all, int32_t n, int32_t sparse, bb_total *restrict totals) {
    const bb_brood *b = &all->brood;
    for (int32_t i = 0; i < BB_KINDS * LANES; i++) totals[i] = 0;
    for (int32_t link = n ? b->ends[n - 1] : 0; link < b->ends[n];) {
        const int32_t end = b->ends[n] < link + BB_NARROW_LINKS ? b->ends[n] : link + BB_NARROW_LINKS;
        bb_narrow sums[(BB_KINDS + 1) * LANES] = {0};
        for (; link < end; link++) {
            const int32_t source = b->sources[link];
            EACH_LANE {
                const bb_narrow kind = BB_KINDS > 1 || sparse ? LANE(all->kinds, link) : 0;
                bb_code signals[BB_EMITS + 1];
                for (int i = 0; i < BB_EMITS; i++) signals[i] = LANE(all->signals, source * BB_EMITS + i);
                for (int i = 0; i < BB_KINDS; i++) { /* a branch here would make each load conditional */
                    bb_total terms[BB_KINDS + 1] = {0};
                    bb_synapse(i, LANE(all->weights, link), signals, terms);
                    LANE(sums, i) += (bb_narrow)terms[i] * (kind == i);
                }
            }
        }
        for (int32_t i = 0; i < BB_KINDS * LANES; i++) totals[i] += sums[i];
    }
}

/* Of the lanes whose `turn` is not below 0. Each of `parameters`, `state` and `totals` is one neuron's. */
static inline void bb_update_lanes(bb_lanes *restrict all, const int32_t *turn, const bb_code *parameters,
                                   bb_code *state, const bb_total *totals) {
    EACH_LANE {
        bb_code own[BB_PARAMETERS + 1], before[BB_VARIABLES], after[BB_VARIABLES];
        bb_total gathered[BB_KINDS + 1];
        uint32_t noise = 0;
        for (int i = 0; i < BB_PARAMETERS; i++) own[i] = LANE(parameters, i);
        for (int i = 0; i < BB_VARIABLES; i++) before[i] = after[i] = LANE(state, i);
        for (int i = 0; i < BB_KINDS; i++) gathered[i] = LANE(totals, i);
#if BB_HAS_TABLE
        const int32_t start = all->brood.table_starts[turn[lane] < 0 ? 0 : turn[lane]];
        gathered[0] = all->brood.tables[all->table[lane] + (turn[lane] < 0 ? 0 : start + gathered[0])];
#endif
#if BB_NOISE_BITS
        uint32_t was = all->generator[lane], word = was;
        noise = bb_draw(&word) >> (32 - BB_NOISE_BITS);
        all->generator[lane] = turn[lane] < 0 ? was : word;
#endif
        bb_update(own, after, gathered, noise);
        for (int i = 0; i < BB_VARIABLES; i++) LANE(state, i) = turn[lane] < 0 ? before[i] : after[i];
    }
}

static inline void bb_gather(const bb_lanes *all, int32_t n, bb_total *totals) {
    if (all->brood.sparse) bb_gather_lanes(all, n, 1, totals);
    else bb_gather_lanes(all, n, 0, totals);
}

#define BB_COPY_WHERE(chosen, count, to, from) \
    for (int i = 0; i < (count); i++) EACH_LANE { \
        const __typeof__(*(to)) kept = LANE(to, i), given = LANE(from, i); \
        LANE(to, i) = (chosen) ? given : kept; \
    }

/* Each lane draws a neuron of its own, so every neuron gathers and each lane keeps one's totals. */
static inline void bb_update_at_random(bb_lanes *all, int32_t *turn) {
    const int32_t neurons = all->brood.neurons;
    bb_code parameters[(BB_PARAMETERS + 1) * LANES], state[BB_VARIABLES * LANES];
    bb_total totals[(BB_KINDS + 1) * LANES] = {0}, gathered[(BB_KINDS + 1) * LANES];
    EACH_LANE {
        uint32_t was = all->generator[lane], word = was;
        const int32_t drawn = all->lacking[lane] + bb_below(&word, neurons - all->lacking[lane]);
        all->generator[lane] = turn[lane] < 0 ? was : word;
        turn[lane] = turn[lane] < 0 ? -1 : drawn;
    }
    for (int32_t n = 0; n < neurons; n++) {
        bb_gather(all, n, gathered);
        BB_COPY_WHERE(turn[lane] == n, BB_KINDS, totals, gathered)
        BB_COPY_WHERE(!n || turn[lane] == n, BB_PARAMETERS, parameters, all->parameters + n * BB_PARAMETERS * LANES)
        BB_COPY_WHERE(!n || turn[lane] == n, BB_VARIABLES, state, all->state + n * BB_VARIABLES * LANES)
    }
    bb_update_lanes(all, turn, parameters, state, totals);
    for (int32_t n = 0; n < neurons; n++) {
        BB_COPY_WHERE(turn[lane] == n, BB_VARIABLES, all->state + n * BB_VARIABLES * LANES, state)
        bb_publish_lanes(all, n);
    }
}

/* One tick, once every input has been sensed. */
static inline void bb_step_lanes(bb_lanes *all) {
    const bb_brood b = all->brood;
    int32_t iterations[LANES], turn[LANES], most = b.iterations;
    EACH_LANE iterations[lane] = b.iterations;
    if (b.jitter) {
        EACH_LANE iterations[lane] += bb_below(all->generator + lane, b.jitter + 1);
        most += b.jitter;
    }
    for (int32_t iteration = 0; iteration < most; iteration++) {
        for (int32_t n = 0; n < b.neurons; n++) bb_publish_lanes(all, n);
        for (int32_t n = 0; n < b.neurons; n++) {
            EACH_LANE turn[lane] = (iteration < iterations[lane]) & (n >= all->lacking[lane]) ? n : -1;
            if (b.timing == BB_ASYNC) {
                bb_update_at_random(all, turn);
                continue;
            }
            bb_total totals[(BB_KINDS + 1) * LANES];
            bb_gather(all, n, totals);
            bb_update_lanes(all, turn, all->parameters + n * BB_PARAMETERS * LANES,
                            all->state + n * BB_VARIABLES * LANES, totals);
            if (b.timing == BB_ORDERED) bb_publish_lanes(all, n);
        }
    }
}
