/* Newton's method for the unknowns of the start. Lengths are in units of Model.unknown_scales. */
#include "instance.h"

#include <string.h>

#define NUDGE 1e-7          /* for the Jacobian's differences */
#define LONGEST_CHANGE 3.0  /* a longer one would leave the region that the Jacobian describes */
#define CLOSE_CHANGE 1e-6   /* from here on convergence is quadratic, until rounding stops it */
#define NEGLIGIBLE_CHANGE 1e-13
enum { MOST_ITERATIONS = 100, MOST_HALVINGS = 6, CLOSE_ITERATIONS = 3 };

size_t settling_work(void) { return (2 * (size_t)model.unknown_count + 3) * model.unknown_count; }

static void swap_numbers(double *one, double *other) {
    const double kept = *one;
    *one = *other, *other = kept;
}

/* Solves matrix x = b for x in place of b, by elimination on the copy `a`. Returns the length of x. */
static double solve_linear(const double *matrix, double *a, double *b) {
    const int n = model.unknown_count;
    memcpy(a, matrix, (size_t)n * n * sizeof(double));
    for (int k = 0; k < n; k++) {
        int pivot = k;
        for (int i = k; i < n; i++)
            if (fabs(a[i * n + k]) > fabs(a[pivot * n + k])) pivot = i;
        for (int j = k; j < n; j++) swap_numbers(&a[k * n + j], &a[pivot * n + j]);
        swap_numbers(&b[k], &b[pivot]);
        for (int i = k + 1; i < n; i++) {
            const double factor = a[i * n + k] / a[k * n + k];
            for (int j = k; j < n; j++) a[i * n + j] -= factor * a[k * n + j];
            b[i] -= factor * b[k];
        }
    }
    double squared = 0;
    for (int k = n - 1; k >= 0; k--) {
        for (int j = k + 1; j < n; j++) b[k] -= a[k * n + j] * b[j];
        b[k] /= a[k * n + k];
        squared += b[k] * b[k];
    }
    return sqrt(squared);
}

/* Damped by the length of the next change, which does not depend on how the residuals are scaled. */
const char *find_settled_start(Instance *self) {
    const int n = model.unknown_count;
    const double *scales = model.unknown_scales;
    double *x = self->unknowns, *change = self->work, *trial = change + n, *residual = trial + n;
    double *jacobian = residual + n, *eliminated = jacobian + n * n;
    const char *error = call(self, model.guess, NULL, x);
    if (error) return error;
    for (int iteration = 0, close = 0; iteration < MOST_ITERATIONS; iteration++) {
        if ((error = call(self, model.settle, x, change))) return error;
        for (int j = 0; j < n; j++) {
            memcpy(trial, x, n * sizeof(double));
            trial[j] += NUDGE * scales[j];
            call(self, model.settle, trial, residual);
            for (int i = 0; i < n; i++) jacobian[i * n + j] = (residual[i] - change[i]) / NUDGE;
        }
        const double length = solve_linear(jacobian, eliminated, change);
        if (!is_finite(length)) break;
        double share = smaller(1, LONGEST_CHANGE / length);
        for (int halving = 0; halving < MOST_HALVINGS; halving++, share /= 2) {
            for (int j = 0; j < n; j++) trial[j] = x[j] - share * change[j] * scales[j];
            call(self, model.settle, trial, residual);
            if (length < CLOSE_CHANGE || solve_linear(jacobian, eliminated, residual) < length) break;
        }
        memcpy(x, trial, n * sizeof(double));
        if (length < NEGLIGIBLE_CHANGE || (length < CLOSE_CHANGE && ++close == CLOSE_ITERATIONS)) return NULL;
    }
    return model.unsettled;
}
