/* Whole analytic episodes of a plant that is written in C. Include this last, after defining:
 *
 *   plant                                              its type, which has `score` and `ticks`
 *   void plant_begin(plant *, uint32_t seed, double *values)
 *   void plant_act(plant *, const double *commands)
 *   void plant_advance(plant *)                        the analytic engine, for one tick
 *   int32_t plant_observe(plant *, double *values)     returns whether the episode goes on
 *   void plant_baseline(const plant *, int32_t which, const double *values, double *commands)
 */

/* Under `slot`, or else under the baseline `which`. */
void plant_play(plant *p, harness *h, bb_slot *slot, int32_t which, uint32_t seed, uint32_t slot_seed) {
    plant_begin(p, seed, h->values);
    if (slot) bb_reset(slot, slot_seed);
    do {
        if (slot) harness_think(h, slot);
        else plant_baseline(p, h->powered ? which : 0, h->values, h->commands);
        plant_act(p, h->commands);
        plant_advance(p);
    } while (plant_observe(p, h->values));
}
