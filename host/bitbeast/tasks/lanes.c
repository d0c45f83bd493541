/* Plays many episodes side by side, each as rollout.h plays one. A lane whose episode ends takes
 * the next. policies/lanes.c has the controllers.
 *
 * A plant that defines PLANT_IS_STRAIGHT becomes vector instructions too. It has doubles, among them
 * its `score`, and then integers of 32 bits from `substeps` on. Its functions have no loop of unknown
 * length, apart from plant_advance, which calls plant_substep so many times. */
#include <stddef.h>

#include "plant.c"

#define PATIENCE 1000 /* ticks, for which a few long episodes may hold up all the lanes */

typedef void (*loading)(void *controllers, int32_t lane, int32_t member, uint32_t seed);
typedef int32_t (*predicting)(void *controllers, const double *readings, double *commands);

typedef struct {
    void **plants; /* one for each episode; or if they are straight, one that all begin as */
    const int32_t *members, *seeds, *slot_seeds;
    int32_t *ticks;
    double *scores;
    int32_t count;
} episodes;

#ifdef PLANT_IS_STRAIGHT
#define REALS (int)(offsetof(plant, substeps) / 8)
#define WHOLES (int)((sizeof(plant) - 8 * REALS) / 4)
union words { plant plant; struct { double reals[REALS]; int32_t wholes[WHOLES]; }; };
struct plants { double reals[REALS][LANES]; int32_t wholes[WHOLES][LANES]; };

static inline void put(struct plants *all, int32_t lane, const union words *own) {
    for (int i = 0; i < REALS; i++) all->reals[i][lane] = own->reals[i];
    for (int i = 0; i < WHOLES; i++) all->wholes[i][lane] = own->wholes[i];
}

#define EACH_PLANT(...) \
    _Pragma("clang loop vectorize(assume_safety) vectorize_width(WIDTH)") for (int32_t lane = 0; lane < LANES; lane++) { \
        union words own; \
        plant *p = &own.plant; \
        for (int i = 0; i < REALS; i++) own.reals[i] = all.reals[i][lane]; \
        for (int i = 0; i < WHOLES; i++) own.wholes[i] = all.wholes[i][lane]; \
        __VA_ARGS__; \
        put(&all, lane, &own); \
    }
#else
#define EACH_PLANT(...) \
    for (int32_t lane = 0; lane < LANES; lane++) { \
        if (playing[lane] < 0) continue; \
        plant *p = e->plants[playing[lane]]; \
        __VA_ARGS__; \
    }
#endif

/* An episode that is left with no ticks is to be played by itself: it is one of a few long ones,
 * or some reading was not finite. */
void plant_play_lanes(const episodes *e, loading load, predicting predict, void *controllers) {
    __attribute__((aligned(64))) double readings[READINGS][LANES] = {{0}}, commands[COMMANDS][LANES];
    __attribute__((aligned(64))) int32_t playing[LANES], going[LANES] = {0};
    int64_t clock = 0, began[LANES], few_since = 0;
    int32_t next = 0, under_way = 0;
#ifdef PLANT_IS_STRAIGHT
    __attribute__((aligned(64))) struct plants all;
    const union words first = {*(plant *)e->plants[0]};
#endif
    for (int32_t lane = 0; lane < LANES; lane++) playing[lane] = -1;
    for (int32_t ended = 1;; clock++) {
        for (int32_t lane = 0; ended && lane < LANES; lane++) {
            if (going[lane]) continue;
            if (playing[lane] >= 0) {
                e->ticks[playing[lane]] = (int32_t)(clock - began[lane]), under_way--;
#ifdef PLANT_IS_STRAIGHT
                e->scores[playing[lane]] = all.reals[offsetof(plant, score) / 8][lane];
#endif
            }
            /* With none left a lane repeats the first, so that its numbers stay sound. */
            const int32_t episode = next < e->count ? next : 0;
            double values[READINGS] = {0};
            playing[lane] = next < e->count ? (under_way++, next++) : -1;
            began[lane] = clock, going[lane] = 1;
            load(controllers, lane, e->members[episode], (uint32_t)e->slot_seeds[episode]);
#ifdef PLANT_IS_STRAIGHT
            union words own = first;
            plant_begin(&own.plant, (uint32_t)e->seeds[episode], values);
            put(&all, lane, &own);
#else
            if (playing[lane] >= 0) plant_begin(e->plants[episode], (uint32_t)e->seeds[episode], values);
#endif
            for (int i = 0; i < READINGS; i++) readings[i][lane] = values[i];
        }
        if (under_way > LANES / 8) few_since = clock;
        if (!under_way || clock > few_since + PATIENCE || !predict(controllers, readings[0], commands[0])) return;
        EACH_PLANT(double values[COMMANDS]; for (int i = 0; i < COMMANDS; i++) values[i] = commands[i][lane];
                   plant_act(p, values))
#ifdef PLANT_IS_STRAIGHT
        for (int32_t step = 0; step < first.plant.substeps; step++) EACH_PLANT(plant_substep(p))
#else
        EACH_PLANT(plant_advance(p))
#endif
        ended = 0;
        EACH_PLANT(double values[READINGS] = {0}; ended |= !(going[lane] = plant_observe(p, values));
                   for (int i = 0; i < READINGS; i++) readings[i][lane] = values[i])
    }
}
