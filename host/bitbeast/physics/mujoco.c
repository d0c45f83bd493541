/* Steps a robot in MuJoCo, and reads it. A free base's joint comes first, and then the robot's own. */
#include <math.h>
#include <string.h>

#include <mujoco/mujoco.h>

#include "motors.c"

typedef struct {
    void *model, *data;
    void (*prepare)(void *, void *), (*integrate)(void *, void *); /* mj_step1 and mj_step2 */
    const actuator *actuators;
    const int32_t *actuator_of; /* for each joint, or -1 */
    int32_t joints, substeps;
} engine;

/* A motor is the joint's dry friction, measured from the wanted speed and not from rest. It is then
 * a constraint with a limited torque, solved with the contacts, as in PyBullet. MuJoCo's own
 * actuators are unstable at this stiffness once they saturate. */
static void drive(const engine *e, const double *commands) {
    const mjModel *m = e->model;
    mjData *d = e->data;
    for (int row = d->ne; row < d->ne + d->nf; row++) {
        const int dof = d->efc_id[row], joint = dof - (int)(m->nv - e->joints), at = e->actuator_of[joint];
        if (at < 0) continue;
        const actuator *a = e->actuators + at;
        if (a->mode == TORQUE) {
            d->qfrc_applied[dof] = a->strength * commands[at] * (d->qvel[dof] * copysign(1, commands[at]) < a->speed);
            continue;
        }
        double speed;
        motor_law(a, commands[at], d->qpos[m->nq - e->joints + joint], d->qvel[dof], m->opt.timestep, &speed,
                  d->efc_frictionloss + row);
        d->efc_aref[row] += d->efc_KBIP[4 * row + 1] * speed;
    }
}

/* Between steps, MuJoCo has prepared the next one, so its positions are current. */
void engine_advance(void *self, const double *commands) {
    const engine *e = self;
    for (int32_t step = 0; step < e->substeps; step++) {
        if (commands) drive(e, commands);
        e->integrate(e->model, e->data);
        e->prepare(e->model, e->data);
    }
}

/* The link of a contact with the surroundings; or for one between two links, -1. */
static int32_t grounded(const mjModel *m, const mjContact *c) {
    const int a = m->geom_bodyid[c->geom[0]], b = m->geom_bodyid[c->geom[1]];
    return a && b ? -1 : a + b - 1;
}

/* Each link that touches its surroundings, and a point where it does. Returns how many there are. */
int32_t engine_contacts(void *self, int32_t most, int32_t *links, double *points) {
    const engine *e = self;
    const mjModel *m = e->model;
    const mjData *d = e->data;
    int32_t count = 0;
    for (const mjContact *c = d->contact; c < d->contact + d->ncon && count < most; c++) {
        if (grounded(m, c) < 0) continue;
        memcpy(points + 3 * count, c->pos, sizeof c->pos);
        links[count++] = grounded(m, c);
    }
    return count;
}

/* Each joint's speed, the base's angular velocity, and 1 for each link that touches its surroundings. */
void engine_feel(void *self, double *speeds, double *spin, double *touching) {
    const engine *e = self;
    const mjModel *m = e->model;
    const mjData *d = e->data;
    memcpy(speeds, d->qvel + m->nv - e->joints, sizeof(double) * (size_t)e->joints);
    memcpy(spin, d->cvel + 6, 3 * sizeof(double));
    memset(touching, 0, sizeof(double) * (size_t)(m->nbody - 1));
    for (const mjContact *c = d->contact; c < d->contact + d->ncon; c++)
        if (grounded(m, c) >= 0) touching[grounded(m, c)] = 1;
}

void engine_push(void *self, const double *velocity) {
    const engine *e = self;
    for (int i = 0; i < 3; i++) ((mjData *)e->data)->qvel[i] += velocity[i];
    e->prepare(e->model, e->data);
}

/* Each joint's angle, and the position and rotation of each link's centre. */
void engine_observe(void *self, double *angles, double *poses) {
    const engine *e = self;
    const mjModel *m = e->model;
    const mjData *d = e->data;
    memcpy(angles, d->qpos + m->nq - e->joints, sizeof(double) * (size_t)e->joints);
    for (int body = 1; body < m->nbody; body++, poses += 7) {
        const double *a = d->xquat + 4 * body, *b = m->body_iquat + 4 * body; /* w first */
        memcpy(poses, d->xipos + 3 * body, 3 * sizeof(double));
        poses[3] = a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2];
        poses[4] = a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1];
        poses[5] = a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0];
        poses[6] = a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3];
    }
}
