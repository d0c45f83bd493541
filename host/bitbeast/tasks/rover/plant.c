/* The Sussex robot. Starts, touch, sight, the wheels' noise and scoring are here for every engine. */
#include <stdlib.h>

#include "plant.h"

#define BUMPER 0.01     /* m, within which a bumper closes */
#define GRIP 0.15       /* the friction of a wall */
#define SWING 5.0       /* rad for each m driven into a wall, by which it turns to face it, as in PyBullet */
#define JOLT 10.0       /* rad for each m driven into a wall, times the noise, that a collision can turn */
#define HALF_BRIGHT 8.0 /* m, at which the lamp gives half of its light */
#define CLEARANCE 0.45  /* m, round a random start or lamp */

enum { WANDER, ENCLOSE, SEEK };

typedef struct { double x0, y0, x1, y1, radius; } obstacle;
typedef struct { double x, y; } point;

typedef struct {
    const obstacle *obstacles;
    double size[2], start[3], goal[2];
    int32_t count, has_goal;
} room;

typedef struct {
    const room *rooms, *room;
    point *path;                /* a point a tick, and as many again for its hull */
    double pose[3];             /* x, y, heading */
    double wheels[2];           /* m/s, left and right, for this tick */
    double goal[2];
    double eyes[MAX_EYES][2];   /* direction, and half of the acceptance angle, which is 0 if absent */
    double touch[6];
    double tick, noise, score, nearest;
    int32_t room_count, eye_count, task, anywhere;
    int32_t substeps, longest, ticks, bumps;
    uint32_t generator;
} plant;

static double either_way(plant *p) { return 2 * bb_uniform(&p->generator) - 1; }
static double length(point v) { return sqrt(v.x * v.x + v.y * v.y); }
static double turn(point a, point b, point c) { return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x); }

/* To `at`, from the nearest point of the line from a to b. */
static point away(point at, point a, point b) {
    const double dx = b.x - a.x, dy = b.y - a.y, squared = dx * dx + dy * dy;
    const double along = squared ? within(((at.x - a.x) * dx + (at.y - a.y) * dy) / squared, 0, 1) : 0;
    return (point){at.x - a.x - along * dx, at.y - a.y - along * dy};
}

static point from(const obstacle *o, point at) { return away(at, (point){o->x0, o->y0}, (point){o->x1, o->y1}); }

/* Whether the line from a to b meets the obstacle. */
static int meets(const obstacle *o, point a, point b) {
    const point c = {o->x0, o->y0}, d = {o->x1, o->y1};
    return (turn(a, b, c) * turn(a, b, d) < 0 && turn(c, d, a) * turn(c, d, b) < 0) ||
           length(from(o, b)) < o->radius || length(away(c, a, b)) < o->radius || length(away(d, a, b)) < o->radius;
}

/* A place at random, and whether it has that much room round it. */
static int somewhere(plant *p, double clearance, double *at) {
    const room *r = p->room;
    for (int i = 0; i < 2; i++) at[i] = bb_uniform(&p->generator) * r->size[i];
    for (const obstacle *o = r->obstacles; o < r->obstacles + r->count; o++)
        if (length(from(o, (point){at[0], at[1]})) <= o->radius + clearance) return 0;
    return 1;
}

static void feel(plant *p) {
    static const double angles[4] = {WHISKER_ANGLES};
    const point at = {p->pose[0], p->pose[1]};
    for (int i = 0; i < 6; i++) p->touch[i] = 0;
    for (const obstacle *o = p->room->obstacles; o < p->room->obstacles + p->room->count; o++) {
        const point out = from(o, at);
        const double gap = length(out) - o->radius;
        for (int i = 0; gap < WHISKER && i < 4; i++) {
            const double angle = p->pose[2] + angles[i];
            if (meets(o, at, (point){at.x + WHISKER * cosine(angle), at.y + WHISKER * sine(angle)})) p->touch[i] = 1;
        }
        if (gap < RADIUS + BUMPER) p->touch[4 + (out.x * cosine(p->pose[2]) + out.y * sine(p->pose[2]) > 0)] = 1;
    }
}

/* A photoreceptor answers most to a lamp on its axis, and not at all outside its acceptance angle. */
static void look(plant *p, double *values) {
    const point at = {p->pose[0], p->pose[1]}, lamp = {p->goal[0], p->goal[1]};
    const point to = {lamp.x - at.x, lamp.y - at.y};
    double light = p->task == SEEK ? 1 / (1 + (to.x * to.x + to.y * to.y) / (HALF_BRIGHT * HALF_BRIGHT)) : 0;
    for (int32_t i = 0; light && i < p->room->count; i++)
        if (meets(p->room->obstacles + i, at, lamp)) light = 0;
    const double bearing = bearing_of(to.y, to.x) - p->pose[2];
    for (int32_t i = 0; i < p->eye_count; i++) {
        const double half = p->eyes[i][1], noise = p->noise * either_way(p) / 2;
        const double off = half ? remainder(bearing - p->eyes[i][0], 2 * PI) / half : 0;
        values[i] = half ? light * fmax(0, 1 - off * off) + noise : 0;
    }
}

static void sense(plant *p, double *values) {
    feel(p);
    for (int i = 0; i < 6; i++) values[i] = p->touch[i];
    if (p->eye_count) look(p, values + 6);
    p->path[p->ticks] = (point){p->pose[0], p->pose[1]};
}

static double to_goal(const plant *p, point at) { return length((point){p->goal[0] - at.x, p->goal[1] - at.y}); }

/* Returns whether it found room for a start, and for a lamp far enough from it. */
int32_t plant_place(plant *p, uint32_t seed, int32_t most_tries) {
    const room *r = p->room = p->rooms + seed % (uint32_t)p->room_count;
    const double apart = fmax(2 * GOAL, fmin(r->size[0], r->size[1]) / 3);
    p->generator = seed;
    for (int i = 0; i < 3; i++) p->pose[i] = r->start[i];
    for (int i = 0; i < 2; i++) p->goal[i] = r->goal[i];
    if (p->anywhere) p->pose[2] = PI * either_way(p);
    for (int tries = 0; tries < most_tries; tries++) {
        if (p->anywhere && !somewhere(p, CLEARANCE, p->pose)) continue;
        if (p->task != SEEK) return 1;
        if (!r->has_goal && !somewhere(p, CLEARANCE, p->goal)) continue;
        if (to_goal(p, (point){p->pose[0], p->pose[1]}) >= apart) return 1;
    }
    return 0;
}

int32_t plant_begin(plant *p, uint32_t seed, double *values) {
    plant_place(p, seed, INT32_MAX); /* the task has seen that a few thousand tries are enough */
    p->score = p->ticks = p->bumps = 0;
    sense(p, values);
    p->nearest = to_goal(p, p->path[0]);
    return 1;
}

void plant_act(plant *p, const double *commands) {
    for (int i = 0; i < 2; i++) p->wheels[i] = commands[i] * (1 + p->noise * either_way(p));
}

/* Push the robot out of whatever it has driven into. Friction takes back some of its slide
 * and swings it round, and wheels that slip as they push cannot steer it. */
static void collide(plant *p, point moved, double spin) {
    for (int pass = 0, touched = 1; touched && pass < 4; pass++) {
        touched = 0;
        for (const obstacle *o = p->room->obstacles; o < p->room->obstacles + p->room->count; o++) {
            const point out = from(o, (point){p->pose[0], p->pose[1]});
            const double distance = length(out), depth = o->radius + RADIUS - distance;
            if (depth < 1e-9) continue;
            const point normal = {out.x / distance, out.y / distance};
            const double slide = moved.y * normal.x - moved.x * normal.y;
            const double held = pass ? 0 : within(slide, -GRIP * depth, GRIP * depth);
            p->pose[0] += depth * normal.x + held * normal.y;
            p->pose[1] += depth * normal.y - held * normal.x;
            if (!pass) {
                const double blocked = depth / (length(moved) + fabs(spin) * TRACK / 2 + 1e-9);
                const double swing = SWING * slide / (length(moved) + 1e-9) + JOLT * p->noise * either_way(p);
                p->pose[2] += swing * depth - spin * fmin(1, 2 * blocked);
            }
            touched = 1;
        }
    }
}

/* The middle of the axle follows an arc. No step is long enough to pass through a wall. */
void plant_advance(plant *p) {
    const int32_t steps = p->substeps * (int32_t)ceil(p->tick * SPEED / (RADIUS / 2));
    const double forward = (p->wheels[0] + p->wheels[1]) / 2 * p->tick / steps;
    const double spin = (p->wheels[1] - p->wheels[0]) / TRACK * p->tick / steps;
    for (int32_t step = 0; step < steps; step++) {
        const double c = cosine(p->pose[2] + spin / 2), s = sine(p->pose[2] + spin / 2);
        const point moved = {forward * c + AXLE * spin * s, forward * s - AXLE * spin * c};
        p->pose[0] += moved.x, p->pose[1] += moved.y, p->pose[2] += spin;
        collide(p, moved, spin);
    }
}

static int left_to_right(const void *one, const void *other) {
    const point *a = one, *b = other;
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->y > b->y) - (a->y < b->y);
}

/* Of the convex hull, by the monotone chain. It sorts `points`, and needs as many again after them. */
static double hull_area(point *points, int32_t count) {
    point *hull = points + count;
    double area = 0;
    qsort(points, (size_t)count, sizeof *points, left_to_right);
    for (int side = 0; side < 2; side++) {
        int32_t size = 0;
        for (int32_t i = 0; i < count; i++) {
            const point next = points[side ? count - 1 - i : i];
            while (size > 1 && turn(hull[size - 2], hull[size - 1], next) <= 0) size--;
            hull[size++] = next;
        }
        for (int32_t i = 1; i < size; i++) area += turn(points[0], hull[i - 1], hull[i]) / 2;
    }
    return area;
}

int32_t plant_observe(plant *p, double *values) {
    const point at = {p->pose[0], p->pose[1]}, start = p->path[0];
    p->ticks++;
    sense(p, values);
    p->bumps += p->touch[4] || p->touch[5];
    p->nearest = fmin(p->nearest, to_goal(p, at));
    const int reached = p->task == SEEK && p->nearest <= GOAL;
    p->score = fmax(p->score, length((point){at.x - start.x, at.y - start.y})); /* for wander */
    if (p->ticks < p->longest && !reached) return 1;
    if (p->task == ENCLOSE) p->score = hull_area(p->path, p->ticks + 1);
    else if (reached) p->score = 2 - (double)p->ticks / p->longest;
    else if (p->task == SEEK) p->score = GOAL / p->nearest;
    return 0;
}

#include "rollout.h"
