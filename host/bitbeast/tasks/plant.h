/* What every plant may use. */
#include <math.h>

#include "constants.h"
#include "engine.h"
#include "generator.h"
#include "within.h"

#define PI 3.14159265358979323846

#ifdef SYSTEM_TRIGONOMETRY
#define sine sin
#define cosine cos
#define bearing_of atan2
#else
/* These give the same bits with every C library and instruction set, and are within 1e-13. */

/* 1 - square / (n (n + 1)) + ..., by Taylor's series, for an angle within a quarter turn of 0. */
static inline double waning(double square, int n) {
    double terms[10] = {1};
#pragma unroll
    for (int i = 1; i < 10; i++, n += 2) terms[i] = -terms[i - 1] / (n * (n + 1));
    const double fourth = square * square;
    double sum = terms[8] + terms[9] * square;
#pragma unroll
    for (int i = 6; i >= 0; i -= 2) sum = sum * fourth + (terms[i] + terms[i + 1] * square);
    return sum;
}

/* What is left after the nearest number of half turns; and `sign` is -1 if that is odd. */
static inline double reduced(double angle, double *sign) {
    union { double real; uint64_t bits; } rounded = {angle * (1 / PI) + 0x1.8p52}, one = {1};
    const double turns = rounded.real - 0x1.8p52;
    one.bits |= rounded.bits << 63;
    *sign = one.real;
    return angle - turns * 0x1.921fb5p1 - turns * 3.178650954705639e-8;
}

static inline double sine(double angle) {
    double sign;
    const double x = reduced(angle, &sign);
    return sign * x * waning(x * x, 2);
}

static inline double cosine(double angle) {
    double sign;
    const double x = reduced(angle, &sign);
    return sign * waning(x * x, 1);
}

/* The angle of (x, y). Each pass turns the point back by a guess at it, and adds what is left. */
static inline double bearing_of(double y, double x) {
    if (!x && !y) return 0;
    double angle = copysign(PI / 2 * (1 - x / (fabs(x) + fabs(y))), y);
    for (int pass = 0; pass < 3; pass++) {
        const double s = sine(angle), c = cosine(angle);
        angle += (y * c - x * s) / (x * c + y * s);
    }
    return angle;
}
#endif
