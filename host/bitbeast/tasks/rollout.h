/* The twin in C of evaluation/rollout.py. A plant includes this last, after defining:
 *
 *   plant                                               its type
 *   int32_t plant_begin(plant *, uint32_t seed, double *readings)
 *   void plant_act(plant *, const double *commands)
 *   void plant_advance(plant *)                         its engine, for one tick
 *   int32_t plant_observe(plant *, double *readings)
 *
 * The first and the last return whether the episode goes on. */

typedef int32_t (*prediction)(void *policy, const double *readings, double *commands);

/* The rest of an episode that has begun. With no `predict`, the commands stay as they are.
 * Returns its ticks, or if `predict` fails, what that returned below zero. */
int32_t plant_play(plant *p, prediction predict, void *policy, double *readings, double *commands) {
    int32_t ticks = 0;
    do {
        const int32_t failure = predict ? predict(policy, readings, commands) : 0;
        if (failure) return -failure;
        plant_act(p, commands);
        plant_advance(p);
        ticks++;
    } while (plant_observe(p, readings));
    return ticks;
}
