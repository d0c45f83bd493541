/* Scales for many controllers in one call, while a backend steps their networks.
 * Each table has a row for each controller. */
#include "controller.c"

/* Returns how many come before one whose readings are unsound. */
int32_t bank_sense(controller *const *all, int32_t size, const void *reading_table, int32_t reading_width,
                   bb_code *levels, int32_t width) {
    for (int32_t i = 0; i < size; i++) {
        if (controller_sense(all[i], (const double *)reading_table + i * reading_width)) return i;
        for (int32_t n = 0; n < all[i]->slot.inputs; n++) levels[i * width + n] = all[i]->levels[n];
    }
    return size;
}

void bank_act(controller *const *all, int32_t size, const bb_code *levels, int32_t width, double *commands,
              int32_t command_width) {
    for (int32_t i = 0; i < size; i++) {
        for (int32_t n = 0; n < all[i]->slot.motors; n++) all[i]->levels[n] = levels[i * width + n];
        controller_act(all[i], commands + i * command_width);
    }
}
