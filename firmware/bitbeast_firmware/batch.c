/* The kernel as a library for the host, where one call steps many slots. */
#include "kernel.h"

void bb_reset_slot(bb_slot *slot, uint32_t seed) { bb_reset(slot, seed); }

/* inputs and motors have a row for each slot, padded to the given widths. */
void bb_step_slots(bb_slot *const *slots, int32_t count, const bb_code *inputs,
                   int32_t input_width, bb_code *motors, int32_t motor_width) {
    for (int32_t i = 0; i < count; i++)
        bb_step(slots[i], inputs + i * input_width, motors + i * motor_width);
}

/* inputs, states and motors have a row for each tick. */
void bb_record(bb_slot *slot, int32_t ticks, const bb_code *inputs, bb_code *states, bb_code *motors) {
    for (; ticks--; inputs += slot->inputs, motors += slot->motors) {
        bb_step(slot, inputs, motors);
        for (int32_t i = 0; i < slot->neurons * BB_VARIABLES; i++) *states++ = slot->state[i];
    }
}
