/* One step of classical Runge-Kutta, then the projection. No branch here depends on a value, so the file that
   includes this may define `Real` as a double or as a vector of them. It also defines `Table` and `Refusal`, as what
   its procedures take and return. */
#ifndef TRIAL_STEP_H
#define TRIAL_STEP_H

#include "model.h"

typedef Refusal StepProcedure(Real *v, Table table, const Real *in, Real *out);

typedef struct {
    Real *rates[5]; /* results of `motion`: at the start, at the three later stages, and at the end */
    Real *stage;    /* a state */
    Real *end;      /* the results of `constraints` */
    Real rate_change, correction; /* as in Findings */
} Trial;

static inline Real squared_distance(const Real *a, const Real *b) {
    Real sum = {0};
    for (int i = 0; i < model.state_count; i++) {
        const Real difference = (a[i] - b[i]) * model.state_weights[i];
        sum += difference * difference;
    }
    return sum;
}

static inline void move_along(Real *restrict to, const Real *restrict from, const Real *restrict rates, Real reach) {
    for (int i = 0, n = model.integrated.count; i < n; i++) to[i] = from[i] + reach * rates[i];
}

/* From the state in `v`, which it leaves as it is, and its motion in rates[0]. */
static inline Refusal try_step(Trial *trial, StepProcedure *motion, StepProcedure *constraints, Real *v,
                               Table table, Real h) {
    const Real *x = v + model.integrated.first;
    Real *const *k = trial->rates, *stage = trial->stage;
    for (int s = 1; s < 4; s++) {
        move_along(stage, x, k[s - 1], s < 3 ? h / 2 : h);
        motion(v, table, stage, k[s]);
    }
    for (int i = 0, n = model.integrated.count; i < n; i++)
        stage[i] = x[i] + h / 6 * (k[0][i] + 2 * (k[1][i] + k[2][i]) + k[3][i]);
    const Refusal refusal = constraints(v, table, stage, trial->end);
    motion(v, table, trial->end, k[4]);
    trial->correction = squared_distance(trial->end, stage);
    trial->rate_change = squared_distance(k[4], k[3]);
    return refusal;
}

#endif
