/* Two poles on one cart, by Wieland's equations. */
#include "plant.h"

#define PLANT_IS_STRAIGHT
#define GRAVITY (-9.8)
#define CART_MASS 1.0
#define CART_FRICTION 0.0005
#define HINGE_FRICTION 0.000002
#define FIRST_ANGLE (4 * PI / 180)

static const double MASSES[2] = {0.1, 0.01}, HALVES[2] = {LONG_HALF, SHORT_HALF};
/* How far a varied start strays from the middle: m, m/s, and the long pole's rad and rad/s. */
static const double VARIED[4] = {2.16, 1.35, 0.0628, 0.15};

typedef struct {
    double state[6]; /* the cart, the long pole and the short one: each a position, then its rate */
    double force, tick, score;
    int32_t substeps, friction, varied, longest, ticks;
} plant;

static void sense(const plant *p, double *values) {
    for (int i = 0; i < 6; i++) values[i] = p->state[i];
}

int32_t plant_begin(plant *p, uint32_t seed, double *values) {
    for (int i = 0; i < 6; i++) p->state[i] = i == 2 ? FIRST_ANGLE : 0;
    for (int i = 0; p->varied && i < 4; i++) p->state[i] = (2 * bb_uniform(&seed) - 1) * VARIED[i];
    p->ticks = 0;
    sense(p, values);
    return 1;
}

/* No level asks for exactly no force. Only motors that are off do. */
void plant_act(plant *p, const double *commands) {
    p->force = commands[0] ? copysign(fmax(fabs(commands[0]), FORCE / 256), commands[0]) : 0;
}

static void rates(const plant *p, const double *state, double *out) {
    double force = p->force - p->friction * CART_FRICTION * ((state[1] > 0) - (state[1] < 0));
    double mass = CART_MASS, cosines[2], falls[2];
    for (int i = 0; i < 2; i++) {
        const double lean = sine(state[2 + 2 * i]), spin = state[3 + 2 * i], moment = MASSES[i] * HALVES[i];
        cosines[i] = cosine(state[2 + 2 * i]);
        falls[i] = GRAVITY * lean + p->friction * HINGE_FRICTION * spin / moment;
        force += moment * spin * spin * lean + 0.75 * MASSES[i] * cosines[i] * falls[i];
        mass += MASSES[i] * (1 - 0.75 * cosines[i] * cosines[i]);
    }
    out[1] = force / mass;
    for (int i = 0; i < 2; i++) out[3 + 2 * i] = -0.75 * (out[1] * cosines[i] + falls[i]) / HALVES[i];
    for (int i = 0; i < 6; i += 2) out[i] = state[i + 1];
}

/* Fourth-order Runge-Kutta. */
static inline void plant_substep(plant *p) {
    const double dt = p->tick / p->substeps;
    double k[4][6], at[6];
    rates(p, p->state, k[0]);
#pragma unroll
    for (int stage = 1; stage < 4; stage++) {
        for (int i = 0; i < 6; i++) at[i] = p->state[i] + k[stage - 1][i] * (stage == 3 ? dt : dt / 2);
        rates(p, at, k[stage]);
    }
    for (int i = 0; i < 6; i++) p->state[i] += dt / 6 * (k[0][i] + 2 * k[1][i] + 2 * k[2][i] + k[3][i]);
}

void plant_advance(plant *p) {
    for (int32_t step = 0; step < p->substeps; step++) plant_substep(p);
}

int32_t plant_observe(plant *p, double *values) {
    const int up = fabs(p->state[0]) <= RAIL && fabs(p->state[2]) <= FALLEN && fabs(p->state[4]) <= FALLEN;
    sense(p, values);
    p->score = p->ticks++ + up;
    return up && p->ticks < p->longest;
}

#include "rollout.h"
