/* From a reading in its own unit to a level, and from levels to a command in its own unit.
 * It is scaling.py of the model package, for speed. */
#include <math.h>

#include "within.h"

enum { LINEAR, DIFFERENCE, CHOICE, INTEGER };

/* The gain and the offset have been shifted, which a double does exactly. */
typedef struct { double middle, span, full, gain, offset; } sensor;
typedef struct { int32_t kind, outputs; double middle, half; } motor;

#define TOP (BB_BITS ? BB_TOP : 1)

static inline double share_of(sensor s, double reading) { return (reading - s.middle) / s.span + 0.5; }

static inline bb_code level_of(sensor s, double share) {
    const double signal = within(share, 0, 1);
    return (bb_code)within((BB_BITS ? (int32_t)(signal * s.full + 0.5) : signal) * s.gain + s.offset, 0, TOP);
}

static inline double linear_command(motor m, bb_code level, double noise) {
    return m.middle + (2 * within(level / (double)TOP + noise, 0, 1) - 1) * m.half;
}

static inline double difference_command(motor m, bb_code more, bb_code less) {
    const bb_code gap = 5 * (more - less);
    return m.middle + ((gap > TOP) + (gap > 3 * TOP) - (gap < -TOP) - (gap < -3 * TOP)) * m.half / 2;
}
