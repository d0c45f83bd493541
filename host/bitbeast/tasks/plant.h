/* What every plant may use. */
#include <math.h>

#include "constants.h"
#include "generator.h"

#define PI 3.14159265358979323846

static inline double within(double x, double low, double high) { return x > low ? x < high ? x : high : low; }
