/* The loops that call a model's procedures: Newton's method for the start, and Runge-Kutta for the ride. */
#include "instance.h"

#include <string.h>

#define STIFFEST_STEP 1e-7 /* a model that needs shorter steps would seem to hang */
#define EVENT_STEP 1e-6    /* how closely the time of a halt is found */
#define HOPELESS_STEP 1e-11
#define MOST_TINY_STEPS 20000 /* an impact takes a few; more are a crawl that would not end */
#define LARGEST_CORRECTION 1e-6 /* a larger one is no drift, but a jump to another solution of the constraints */

typedef double Matrix[MAX_UNKNOWNS][MAX_UNKNOWNS];

/* Solves a x = b for x in place of b, and returns its length. */
static double solve(Matrix given, double *b) {
    const int n = model.unknown_count;
    Matrix a;
    memcpy(a, given, sizeof a);
    for (int k = 0; k < n; k++) {
        int pivot = k;
        for (int i = k; i < n; i++)
            if (fabs(a[i][k]) > fabs(a[pivot][k])) pivot = i;
        for (int j = k; j <= n; j++) {
            double *one = j < n ? &a[k][j] : &b[k], *other = j < n ? &a[pivot][j] : &b[pivot];
            const double kept = *one;
            *one = *other, *other = kept;
        }
        for (int i = k + 1; i < n; i++) {
            const double factor = a[i][k] / a[k][k];
            for (int j = k; j < n; j++) a[i][j] -= factor * a[k][j];
            b[i] -= factor * b[k];
        }
    }
    double squared = 0;
    for (int k = n - 1; k >= 0; k--) {
        for (int j = k + 1; j < n; j++) b[k] -= a[k][j] * b[j];
        b[k] /= a[k][k];
        squared += b[k] * b[k];
    }
    return sqrt(squared);
}

/* Damped by the length of the next correction, which does not depend on how the residuals are scaled. */
const char *settle(Instance *self) {
    const int n = model.unknown_count;
    const double *scales = model.unknown_scales, nudge = 1e-7;
    double *x = self->unknowns, change[MAX_UNKNOWNS], trial[MAX_UNKNOWNS], residual[MAX_UNKNOWNS];
    Matrix jacobian = {{0}};
    call(self, model.guess, NULL, x);
    for (int iteration = 0, close = 0; iteration < 100; iteration++) {
        call(self, model.settle, x, change);
        for (int j = 0; j < n; j++) {
            memcpy(trial, x, sizeof trial);
            trial[j] += nudge * scales[j];
            call(self, model.settle, trial, residual);
            for (int i = 0; i < n; i++) jacobian[i][j] = (residual[i] - change[i]) / nudge;
        }
        const double length = solve(jacobian, change);
        if (!is_finite(length)) break;
        for (double share = smaller(1, 3 / length), tries = 0; tries < 6; share /= 2, tries++) {
            for (int j = 0; j < n; j++) trial[j] = x[j] - share * change[j] * scales[j];
            call(self, model.settle, trial, residual);
            if (length < 1e-6 || solve(jacobian, residual) < length) break;
        }
        memcpy(x, trial, sizeof trial);
        if (length < 1e-13 || (length < 1e-6 && ++close == 3)) return NULL;
    }
    return model.unsettled;
}

static const char *check_stiffness(Instance *self, double stable_step) {
    if (stable_step >= STIFFEST_STEP) return NULL;
    return explain(self, "a stiffness or damping is too high for the mass that it moves: it needs steps of %g s",
                   stable_step);
}

const char *begin(Instance *self) {
    const int n = model.state_count;
    double *x = self->v + model.first_state, out[MAX_STATES + 2];
    self->v[HALTED] = 0;
    self->progress.next_step = 1;
    const char *error = call(self, model.start, self->unknowns, x);
    if (error || !model.rates) return error;
    for (int pass = 0; pass < 8; pass++) { /* one correction is exact only for a small violation */
        if ((error = call(self, model.correct, x, out))) return error;
        self->v[HALTED] = out[n] < 0;
        double moved = 0;
        for (int i = 0; i < n; i++) moved += fabs(out[i] - x[i]), x[i] = out[i];
        if (moved < 1e-12) break;
    }
    call(self, model.rates, x, out);
    for (int i = 0; i < n; i++)
        if (!is_finite(x[i] + out[i])) return model.unsettled;
    return check_stiffness(self, out[n]);
}

static double distance(const double *a, const double *b) {
    double squared = 0;
    for (int i = 0; i < model.state_count; i++) {
        const double difference = (a[i] - b[i]) * model.state_weights[i];
        squared += difference * difference;
    }
    return sqrt(squared);
}

/* Classical Runge-Kutta in equal steps that end exactly at `span`. The derivative at a step's end begins the next
   step, and its difference from the fourth stage is an estimate of the error at no extra cost. */
const char *integrate(Instance *self, double span) {
    const int n = model.state_count;
    double *v = self->v, *x = v + model.first_state, *wanted = &self->progress.next_step;
    double k[5][MAX_STATES + 2], stage[MAX_STATES], end[MAX_STATES + 1];
    model.rates(v, self->table, x, k[0]);
    for (int tiny_steps = 0; span > 0;) {
        const double stable = k[0][n], tolerance = k[0][n + 1];
        const char *refusal = check_stiffness(self, stable);
        if (refusal) return refusal;
        const double h = span / larger(ceil(span / smaller(stable, *wanted) - 1e-6), 1);
        if (h < STIFFEST_STEP / 2 && ++tiny_steps > MOST_TINY_STEPS)
            return explain(self, "the motion is too fast to follow: it needs steps of %g s", h);
        for (int s = 1; s < 4; s++) {
            const double reach = s < 3 ? h / 2 : h;
            for (int i = 0; i < n; i++) stage[i] = x[i] + reach * k[s - 1][i];
            model.rates(v, self->table, stage, k[s]);
        }
        for (int i = 0; i < n; i++) stage[i] = x[i] + h / 6 * (k[0][i] + 2 * (k[1][i] + k[2][i]) + k[3][i]);
        refusal = call(self, model.correct, stage, end);
        double error = INFINITY;
        if (!refusal) {
            model.rates(v, self->table, end, k[4]);
            if (distance(end, stage) < LARGEST_CORRECTION + 100 * tolerance)
                error = distance(k[4], k[3]) * h / (6 * tolerance);
        } else if (h < EVENT_STEP) {
            return refusal;
        }

        const double growth = clamp(0.9 / sqrt(sqrt(error)), 0.2, 4);
        /* A jump in a force cannot be resolved, only crossed in a short step. */
        if (!(error <= (h < 1e-3 * stable ? 1e3 : 1))) {
            *wanted = h * growth;
            if (h > HOPELESS_STEP) continue;
        } else if (end[n] < 0 && h > EVENT_STEP) {
            *wanted = h / 4;
            continue;
        } else {
            *wanted = growth < 1 ? larger(h * growth, 5e-4 * smaller(stable, 2e3 * h)) : larger(h * growth, *wanted);
            span -= h;
            memcpy(x, end, n * sizeof(double));
            memcpy(k[0], k[4], (n + 2) * sizeof(double));
            if (end[n] >= 0) continue;
        }
        v[HALTED] = 1;
        break;
    }
    return NULL;
}
