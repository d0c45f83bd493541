/* A creature's episode, whatever the engine: settling, the record, and when to stop. */
#include <string.h>

#include "plant.h"

#define SETTLING_SECONDS 10.0
#define STILL_SPEED 0.05  /* m/s, of every end of every part */
#define STILL_SECONDS 0.3
#define GRACE_SECONDS 5.0 /* before a slow creature can be stopped */
#define START_SECONDS 2.0 /* that it may take to get going */
#define TURN_SECONDS 6.0  /* that it may take besides, to face a light */

enum { SETTLING, LIVING, OVER, RESTLESS };

typedef struct { double x, y, since, nearest; } light;

typedef struct {
    stepper engine;           /* one that C cannot step fills `state` by itself */
    const double *reach;      /* for each axis */
    const double *lengths;    /* for each part */
    double *state;            /* each axis's angle, 1 for each part that touches, and each part's pose */
    double *targets;
    double *speeds;           /* room for the joints' speeds and the root's spin, which nothing reads */
    const double *sides;      /* for each part, if there are lights: the sign of its sideways sense */
    light *lights;            /* room for one a sample */
    double *record;           /* a row a sample: both ends of each part, then the state */
    double interval;          /* seconds between samples */
    double slowest;           /* m/s; a creature that falls far behind this is stopped */
    int32_t parts, axes, motors, rough;
    int32_t stride;           /* ticks between samples */
    int32_t longest;          /* samples after the first */
    int32_t phase, ticks, samples, calm, shown;
    uint32_t generator;
} plant;

static int32_t row_size(const plant *p) { return 14 * p->parts + p->axes; }
static double *poses(const plant *p) { return p->state + p->axes + p->parts; }

/* The unit vector along a part, which is the z axis of its pose. */
static void axis_of(const double *pose, double along[3]) {
    const double *q = pose + 3;
    along[0] = 2 * (q[0] * q[2] + q[1] * q[3]);
    along[1] = 2 * (q[1] * q[2] - q[0] * q[3]);
    along[2] = 1 - 2 * (q[0] * q[0] + q[1] * q[1]);
}

static void write_row(const plant *p, double *row) {
    for (int32_t part = 0; part < p->parts; part++) {
        const double *centre = poses(p) + 7 * part;
        double along[3];
        axis_of(centre, along);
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

static double middle(const plant *p, int axis) {
    double sum = 0;
    for (int32_t part = 0; part < p->parts; part++) sum += poses(p)[7 * part + axis];
    return sum / p->parts;
}

static void move_light(plant *p) {
    const double bearing = 2 * PI * bb_uniform(&p->generator);
    p->lights[p->shown++] = (light){middle(p, 0) + AWAY * cosine(bearing), middle(p, 1) + AWAY * sine(bearing),
                                    p->samples * p->interval, AWAY};
}

/* Returns the metres gained on all the lights so far. */
static double chase(plant *p) {
    light *now = p->lights + p->shown - 1;
    const double x = now->x - middle(p, 0), y = now->y - middle(p, 1);
    now->nearest = fmin(now->nearest, sqrt(x * x + y * y));
    if (now->nearest <= REACHED || (p->samples + 0.5) * p->interval - now->since > PATIENCE) move_light(p);
    double gained = 0;
    for (int32_t i = 0; i < p->shown; i++) gained += AWAY - p->lights[i].nearest;
    return gained;
}

/* The light's level direction, times that of the part's axis and of what lies across it. */
static void see(const plant *p, double *readings) {
    const light *now = p->lights + p->shown - 1;
    for (int32_t part = 0; part < p->parts; part++) {
        const double *centre = poses(p) + 7 * part;
        double along[3];
        axis_of(centre, along);
        const double x = now->x - centre[0], y = now->y - centre[1], away = sqrt(x * x + y * y) + 1e-9;
        readings[2 * part] = within((along[0] * x + along[1] * y) / away, -1, 1);
        readings[2 * part + 1] = within(p->sides[part] * (along[0] * y - along[1] * x) / away, -1, 1);
    }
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
        if (p->sides) move_light(p);
        return LIVING;
    }
    return ++p->samples * p->interval < SETTLING_SECONDS ? SETTLING : RESTLESS;
}

static int32_t live(plant *p) {
    double *row = p->record + ++p->samples * row_size(p);
    write_row(p, row);
    const double advance = p->sides ? chase(p) : hindmost(p, row) - hindmost(p, p->record);
    const double seconds = p->samples * p->interval - (p->sides ? TURN_SECONDS : 0);
    const int hopeless = seconds >= GRACE_SECONDS && advance < p->slowest * (seconds - START_SECONDS);
    const int blown_up = !(fabs(row[2]) < 1e4);
    return p->samples == p->longest || (p->slowest > 0 && hopeless) || blown_up ? OVER : LIVING;
}

/* An episode goes on once the body has settled, which takes ticks of its own after this. */
int32_t plant_begin(plant *p, uint32_t seed, double *readings) {
    (void)readings;
    p->generator = seed | 1;
    memset(p->record, 0, sizeof(double) * (size_t)row_size(p));
    p->phase = p->ticks = p->samples = p->calm = p->shown = 0;
    return 0;
}

void plant_act(plant *p, const double *commands) {
    for (int32_t i = 0; i < p->axes; i++) p->targets[i] = p->reach[i] ? commands[i] : 0;
}

void plant_advance(plant *p) {
    p->engine.advance(p->engine.self, p->motors && p->phase == LIVING ? p->targets : NULL);
    p->engine.observe(p->engine.self, p->state, poses(p));
    if (p->rough) p->engine.feel(p->engine.self, p->speeds, p->speeds + p->axes, p->state + p->axes);
    for (int32_t part = 0; part < p->parts; part++) {
        const double *centre = poses(p) + 7 * part;
        double along[3], *touches = p->state + p->axes + part;
        axis_of(centre, along);
        *touches = (p->rough && *touches) || centre[2] - fabs(along[2]) * p->lengths[part] / 2 < RADIUS + TOUCHING;
    }
}

/* A blow-up is the creature's fault, which its record shows, and not its sensors'. */
int32_t plant_observe(plant *p, double *readings) {
    if (++p->ticks % p->stride == 0) p->phase = p->phase == SETTLING ? settle(p) : live(p);
    for (int32_t i = 0; i < p->axes + p->parts; i++) readings[i] = within(p->state[i], -1e9, 1e9);
    if (p->shown) see(p, readings + p->axes + p->parts);
    return p->phase == LIVING;
}

#include "rollout.h"
