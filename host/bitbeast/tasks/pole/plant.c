/* A pole on a cart. Sensing, kicks and scoring are here for every engine. */
#include "plant.h"

#define PLANT_IS_STRAIGHT
#define FARTHEST_TARGET 3.0 /* m */

typedef struct {
    double state[4];   /* position, velocity, angle from upright, angular velocity */
    double push[2];    /* along the rail and about the hinge, for this tick */
    double tick, chance, target, score;
    int32_t substeps, kicks, aims, roams, longest, ticks;
    uint32_t generator;
} plant;

static double uniform(plant *p) { return bb_uniform(&p->generator); }

static void sense(const plant *p, double *values) {
    for (int i = 0; i < 4; i++) values[i] = p->state[i];
    values[4] = p->target;
}

int32_t plant_begin(plant *p, uint32_t seed, double *values) {
    p->generator = seed;
    p->ticks = 0;
    p->score = p->chance = p->state[0] = p->state[1] = p->state[3] = 0;
    p->state[2] = (2 * uniform(p) - 1) * 0.05;
    if (p->roams) p->target = (2 * uniform(p) - 1) * FARTHEST_TARGET;
    sense(p, values);
    return 1;
}

void plant_act(plant *p, const double *commands) {
    p->push[0] = commands[0];
    p->push[1] = 0;
    if (p->kicks && uniform(p) < p->chance) {
        const double kick = (2 * uniform(p) - 1) * 25 * p->ticks * p->tick;
        p->push[0] += kick;
        p->push[1] = kick * HALF_LENGTH * cosine(p->state[2]);
        p->chance = 0;
    } else {
        p->chance += 0.01;
    }
}

int32_t plant_observe(plant *p, double *values) {
    const double miss = p->state[0] - p->target;
    sense(p, values);
    p->ticks++;
    p->score = p->aims ? p->score + p->tick / (1 + miss * miss) : p->ticks * p->tick;
    return p->ticks < p->longest && fabs(p->state[2]) <= PI / 2;
}

/* Semi-implicit Euler, as in PyBullet. The stops are inelastic. */
static inline void plant_substep(plant *p) {
    const double dt = p->tick / p->substeps, mass = CART_MASS + POLE_MASS;
    const double moment = POLE_MASS * HALF_LENGTH, inertia = 4.0 / 3 * moment * HALF_LENGTH;
    double x = p->state[0], v = p->state[1], angle = p->state[2], spin = p->state[3];
    const double lean = sine(angle), coupling = moment * cosine(angle);
    const double force = p->push[0] + moment * lean * spin * spin;
    const double torque = p->push[1] + moment * GRAVITY * lean;
    const double per_mass = dt / (mass * inertia - coupling * coupling);
    v += (inertia * force - coupling * torque) * per_mass;
    spin += (mass * torque - coupling * force) * per_mass;
    if (fabs(x + v * dt) > RAIL) {
        const double allowed = (copysign(RAIL, x + v * dt) - x) / dt;
        spin -= (allowed - v) * coupling / inertia;
        v = allowed;
    }
    p->state[0] = x + v * dt, p->state[1] = v, p->state[2] = angle + spin * dt, p->state[3] = spin;
}

void plant_advance(plant *p) {
    for (int32_t step = 0; step < p->substeps; step++) plant_substep(p);
}

/* The nearest of top + 1 levels within the range. With a top of 0, the value is only clamped. */
static double quantised(double value, double range, int32_t top) {
    const double signal = within(value / (2 * range) + 0.5, 0, 1);
    return (2 * (top ? (int32_t)(signal * top + 0.5) / (double)top : signal) - 1) * range;
}

typedef struct {
    double gains[4], ranges[4];
    int32_t top;
} lqr;

int32_t lqr_predict(void *policy, const double *values, double *commands) {
    const lqr *l = policy;
    double force = l->gains[0] * values[4];
    for (int i = 0; i < 4; i++) force -= l->gains[i] * quantised(values[i], l->ranges[i], l->top);
    commands[0] = quantised(force, FORCE, l->top);
    return 0;
}

#include "rollout.h"
