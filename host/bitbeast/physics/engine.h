/* An engine that C can step: what `Engine.compiled` gives. With any other, `self` is null. */
typedef struct {
    void *self;
    void (*advance)(void *, const double *commands);
    void (*observe)(void *, double *angles, double *poses);
    void (*feel)(void *, double *speeds, double *spin, double *touching);
    void (*push)(void *, const double *velocity);
} stepper;
