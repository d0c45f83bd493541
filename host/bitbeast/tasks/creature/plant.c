/* A creature's episode, whatever the engine: settling, the record, and when to stop. */
#include <string.h>

#include "plant.h"

#define SETTLING_SECONDS 10.0
#define STILL_SPEED 0.05  /* m/s, of every end of every part */
#define STILL_SECONDS 0.3
#define GRACE_SECONDS 5.0 /* before a slow creature can be stopped */
#define START_SECONDS 2.0 /* that it may take to get going */

enum { SETTLING, LIVING, OVER, RESTLESS };

typedef struct {
    stepper engine;           /* one that C cannot step fills `state` by itself */
    const double *reach;      /* for each axis */
    const double *lengths;    /* for each part */
    double *state;            /* each axis's angle, 1 for each part that touches, and each part's pose */
    double *targets;
    double *record;           /* a row a sample: both ends of each part, then the state */
    double interval;          /* seconds between samples */
    double slowest;           /* m/s; a creature that falls far behind this is stopped */
    int32_t parts, axes, motors;
    int32_t stride;           /* ticks between samples */
    int32_t longest;          /* samples after the first */
    int32_t phase, ticks, samples, calm;
} plant;

static int32_t row_size(const plant *p) { return 14 * p->parts + p->axes; }
static double *poses(const plant *p) { return p->state + p->axes + p->parts; }

static void write_row(const plant *p, double *row) {
    for (int32_t part = 0; part < p->parts; part++) {
        const double *centre = poses(p) + 7 * part, *q = centre + 3;
        const double along[3] = {2 * (q[0] * q[2] + q[1] * q[3]), 2 * (q[1] * q[2] - q[0] * q[3]),
                                 1 - 2 * (q[0] * q[0] + q[1] * q[1])};
        for (int i = 0; i < 3; i++) {
            row[6 * part + i] = centre[i] - along[i] * p->lengths[part] / 2;
            row[6 * part + 3 + i] = centre[i] + along[i] * p->lengths[part] / 2;
        }
    }
    memcpy(row + 6 * p->parts, p->state, sizeof(double) * (size_t)(p->axes + 8 * p->parts));
}

static double hindmost(const plant *p, const double *row) {
    double least = INFINITY;
    for (int32_t part = 0; part < p->parts; part++)
        least = fmin(least, (row[6 * part] + row[6 * part + 3]) / 2);
    return least;
}

static int32_t settle(plant *p) {
    double *before = p->record, *now = before + row_size(p);
    int still = 1;
    write_row(p, now);
    for (int32_t i = 0; i < 6 * p->parts; i++) still &= fabs(now[i] - before[i]) < STILL_SPEED * p->interval;
    memcpy(before, now, sizeof(double) * (size_t)row_size(p));
    p->calm = still ? p->calm + 1 : 0;
    if (p->calm * p->interval >= STILL_SECONDS) {
        p->samples = 0;
        return LIVING;
    }
    return ++p->samples * p->interval < SETTLING_SECONDS ? SETTLING : RESTLESS;
}

static int32_t live(plant *p) {
    double *row = p->record + ++p->samples * row_size(p);
    write_row(p, row);
    const double advance = hindmost(p, row) - hindmost(p, p->record), seconds = p->samples * p->interval;
    const int hopeless = seconds >= GRACE_SECONDS && advance < p->slowest * (seconds - START_SECONDS);
    const int blown_up = !(fabs(row[2]) < 1e4);
    return p->samples == p->longest || (p->slowest > 0 && hopeless) || blown_up ? OVER : LIVING;
}

/* An episode goes on once the body has settled, which takes ticks of its own after this. */
int32_t plant_begin(plant *p, uint32_t seed, double *readings) {
    (void)seed, (void)readings;
    memset(p->record, 0, sizeof(double) * (size_t)row_size(p));
    p->phase = p->ticks = p->samples = p->calm = 0;
    return 0;
}

void plant_act(plant *p, const double *commands) {
    for (int32_t i = 0; i < p->axes; i++) p->targets[i] = p->reach[i] ? commands[i] : 0;
}

void plant_advance(plant *p) {
    p->engine.advance(p->engine.self, p->motors && p->phase == LIVING ? p->targets : NULL);
    p->engine.observe(p->engine.self, p->state, poses(p));
    for (int32_t part = 0; part < p->parts; part++) {
        const double *centre = poses(p) + 7 * part, *q = centre + 3;
        const double upright = fabs(1 - 2 * (q[0] * q[0] + q[1] * q[1]));
        p->state[p->axes + part] = centre[2] - upright * p->lengths[part] / 2 < RADIUS + TOUCHING;
    }
}

/* A blow-up is the creature's fault, which its record shows, and not its sensors'. */
int32_t plant_observe(plant *p, double *readings) {
    if (++p->ticks % p->stride == 0) p->phase = p->phase == SETTLING ? settle(p) : live(p);
    for (int32_t i = 0; i < p->axes + p->parts; i++) readings[i] = within(p->state[i], -1e9, 1e9);
    return p->phase == LIVING;
}

#include "rollout.h"
