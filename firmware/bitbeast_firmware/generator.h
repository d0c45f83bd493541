/* Marsaglia's 32-bit xorshift, as in generator.py of the model package. */
#ifndef BB_GENERATOR_H
#define BB_GENERATOR_H

#include <stdint.h>

static inline uint32_t bb_draw(uint32_t *generator) {
    uint32_t x = *generator;
    x ^= x << 13;
    x ^= x >> 17;
    x ^= x << 5;
    return *generator = x;
}

static inline int32_t bb_below(uint32_t *generator, int32_t count) {
    return (int32_t)((bb_draw(generator) >> 16) * (uint32_t)count >> 16);
}

#if __STDC_HOSTED__
static inline double bb_uniform(uint32_t *generator) { return bb_draw(generator) / 4294967296.0; }
#endif

#endif
