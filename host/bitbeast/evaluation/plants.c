/* Runs a tick of many plants in one call, through the functions that tasks/rollout.h describes. */
#include <stdint.h>

typedef void (*acting)(void *plant, const double *commands);
typedef void (*advancing)(void *plant);
typedef int32_t (*observing)(void *plant, double *readings);

typedef struct {
    acting act;
    advancing advance;
    observing observe;
    void *plant;
    double *readings;
} member;

/* The two tables have a row for each plant. Returns how many have ended, and lists which. */
int32_t plants_step(const member *const *all, int32_t size, int32_t command_count, int32_t reading_count,
                    const void *command_table, void *reading_table, int32_t *ended) {
    const double *commands = command_table;
    double *readings = reading_table;
    int32_t count = 0;
    for (int32_t i = 0; i < size; i++, commands += command_count) {
        const member *m = all[i];
        m->act(m->plant, commands);
        m->advance(m->plant);
        if (!m->observe(m->plant, m->readings)) ended[count++] = i;
        for (int32_t n = 0; n < reading_count; n++) *readings++ = m->readings[n];
    }
    return count;
}
