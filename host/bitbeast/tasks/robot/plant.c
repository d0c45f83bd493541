/* A robot's episode, whatever the engine: its senses, their noise and delay, pushes, and the record. */
#include <string.h>

#include "plant.h"
#include "tilt_filter.h"

typedef struct {
    stepper engine;            /* one that C cannot step fills `now` by itself */
    double *now;               /* it holds the next seven */
    double *rotation, *angles, *speeds, *touching, *spin, *poses;
    double *exact;             /* roll, pitch, and the three rates about the base's own axes */
    const int32_t *places;     /* in `now`, of each sensor before the filtered ones */
    const int32_t *endless;    /* for each of those, whether it is an angle that goes round */
    const int32_t *filtered;   /* which of the filter's outputs come next */
    const double *feet;        /* 1 for each link that may touch the ground */
    const double *noise, *shake, *orders, *pushes; /* a row a tick: for those sensors, and for the IMU */
    double *rotations, *placed, *bent, *touched, *given; /* the record, with a row a sample */
    double upright[4];         /* undoes the base's rotation when it stands */
    double path[3][3];         /* the base's latest places */
    double tick, lowest;       /* it has toppled once the cosine of its tilt is no more */
    int32_t filter[FILTER_STATE], counts[6];
    int32_t links, joints, motors, sensed, filters, told;
    int32_t recorded;          /* links whose poses are kept */
    int32_t feels, powered, delay, longest, ticks, toppled, blown_up;
} plant;

static void keep(double *record, int32_t row, const double *values, int32_t count) {
    memcpy(record + (size_t)row * count, values, sizeof(double) * (size_t)count);
}

/* A vector of the world, in the frame that the rotation q leads to. */
static void turn_back(const double *q, const double *v, double *own) {
    const double t[3] = {2 * (v[1] * q[2] - v[2] * q[1]), 2 * (v[2] * q[0] - v[0] * q[2]), 2 * (v[0] * q[1] - v[1] * q[0])};
    for (int i = 0; i < 3; i++) own[i] = v[i] + q[3] * t[i] + t[(i + 1) % 3] * q[(i + 2) % 3] - t[(i + 2) % 3] * q[(i + 1) % 3];
}

static void look(plant *p) {
    const double *a = p->poses + 3, *b = p->upright;
    double *q = p->rotation;
    p->engine.observe(p->engine.self, p->angles, p->poses);
    p->engine.feel(p->engine.self, p->speeds, p->spin, p->touching);
    for (int i = 0; i < 3; i++) q[i] = a[3] * b[i] + b[3] * a[i] + a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
    q[3] = a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2];
    const double rise = within(2 * (q[3] * q[1] - q[0] * q[2]), -1, 1);
    p->exact[0] = bearing_of(2 * (q[1] * q[2] + q[3] * q[0]), 1 - 2 * (q[0] * q[0] + q[1] * q[1]));
    p->exact[1] = bearing_of(rise, sqrt(1 - rise * rise));
    turn_back(q, p->spin, p->exact + 2);
}

/* An MPU-6050 at the centre of the base, which was held still until the episode began.
 * A force is the mean over the last two ticks. */
static void feel_inertia(plant *p, double *readings) {
    static const double scales[2] = {PER_G / GRAVITY, PER_RADIAN_A_SECOND}, units[] = {PER_UNIT};
    double force[3], felt[6];
    int32_t given[sizeof units / sizeof *units];
    for (int i = 0; i < 3; i++) {
        for (int age = 0; age < 3; age++) p->path[age][i] = p->ticks && age < 2 ? p->path[age + 1][i] : p->poses[i];
        force[i] = (p->path[0][i] - 2 * p->path[1][i] + p->path[2][i]) / (p->tick * p->tick) + (i == 2) * GRAVITY;
    }
    turn_back(p->rotation, force, felt);
    turn_back(p->rotation, p->spin, felt + 3);
    if (!p->ticks) filter_settle(p->filter, (int32_t)rint(felt[0] * scales[0]), (int32_t)rint(felt[1] * scales[0]));
    for (int i = 0; i < 6; i++)
        p->counts[i] = (int32_t)rint(within((felt[i] + p->shake[6 * p->ticks + i]) * scales[i / 3], INT16_MIN, INT16_MAX));
    filter_step(p->filter, p->counts, given);
    for (int32_t i = 0; i < p->filters; i++) readings[i] = given[p->filtered[i]] / units[p->filtered[i]];
}

static int32_t sample(plant *p, double *readings) {
    const double *q = p->rotation;
    const int32_t row = p->ticks;
    double total = 0;
    if (p->engine.self) look(p);
    keep(p->rotations, row, q, 4);
    keep(p->placed, row, p->poses, 7 * p->recorded);
    keep(p->bent, row, p->angles, p->joints);
    if (p->feels) keep(p->touched, row, p->touching, p->links);
    p->toppled = !(1 - 2 * (q[0] * q[0] + q[1] * q[1]) > p->lowest);
    for (int32_t link = 0; link < p->links; link++) p->toppled |= p->touching[link] > p->feet[link];
    if (row == p->longest || (p->toppled && row)) return 0;
    for (int32_t i = 0; i < p->sensed; i++) {
        const double value = p->now[p->places[i]];
        total += readings[i] = p->noise[(size_t)row * p->sensed + i] + (p->endless[i] ? remainder(value, 2 * PI) : value);
    }
    for (int i = 0; i < 7; i++) total += p->poses[i] + q[i % 4] + p->spin[i % 3];
    if ((p->blown_up = !isfinite(total))) return 0;
    if (p->filters) feel_inertia(p, readings + p->sensed);
    keep(readings + p->sensed + p->filters, 0, p->orders + (size_t)row * p->told, p->told);
    return 1;
}

int32_t plant_begin(plant *p, uint32_t seed, double *readings) {
    (void)seed;
    p->ticks = p->blown_up = 0;
    return sample(p, readings);
}

void plant_act(plant *p, const double *commands) { keep(p->given, p->ticks + 1, commands, p->motors); }

/* The commands that reach the motors in this tick, or null while those are off. */
const double *plant_commands(const plant *p) {
    return p->powered && p->ticks >= p->delay ? p->given + (size_t)(p->ticks + 1 - p->delay) * p->motors : NULL;
}

/* The velocity that this tick adds to the whole robot, or null. */
const double *plant_push(const plant *p) {
    const double *push = p->pushes + 3 * (size_t)p->ticks;
    return push[0] || push[1] ? push : NULL;
}

void plant_advance(plant *p) {
    if (plant_push(p)) p->engine.push(p->engine.self, plant_push(p));
    p->engine.advance(p->engine.self, plant_commands(p));
}

int32_t plant_observe(plant *p, double *readings) {
    p->ticks++;
    return sample(p, readings);
}

#include "rollout.h"
