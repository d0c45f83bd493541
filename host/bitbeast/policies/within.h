/* A NaN becomes `low`. In this form a compiler makes it two vector instructions. */
static inline double within(double x, double low, double high) {
    const double raised = x > low ? x : low;
    return raised < high ? raised : high;
}
