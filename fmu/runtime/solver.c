/* The first state of one instance, and its integration. step_control.h decides, and trial_step.h computes. */
#include "instance.h"

#include <string.h>

typedef double Real;
typedef const float *Table;
typedef const char *Refusal;
#include "step_control.h"
#include "trial_step.h"

#define NEGLIGIBLE_PROJECTION 1e-12
enum { MOST_PROJECTIONS = 8 }; /* one is exact only for a small violation */

static int update_size(void) { return 2 * model.memory.count + 1 + model.observation_count; }

/* The work of `update_memory`, followed by that of a Trial. */
size_t solver_work(void) { return update_size() + 4 * motion_size() + 2 * model.integrated.count + model.event_count; }

static Trial lay_out_trial(Instance *self) {
    Trial trial = {.rates = {self->motion}};
    double *next = self->work + update_size();
    for (int s = 1; s < 5; s++, next += motion_size()) trial.rates[s] = next;
    trial.stage = next, trial.end = next + model.integrated.count;
    return trial;
}

/* NaN if any is. */
static double least_indicator(const double *indicators) {
    double least = INFINITY;
    for (int i = 0; i < model.event_count; i++)
        if (indicators[i] < least || indicators[i] != indicators[i]) least = indicators[i];
    return least;
}

void halt_at_event(Instance *self, const double *indicators) {
    int event = 0;
    for (int i = 1; i < model.event_count; i++)
        if (indicators[i] < indicators[event]) event = i;
    self->v[HALTED] = 1, self->v[HALTING_EVENT] = event + 1;
    forget_results(self);
}

void evaluate_motion(Instance *self) {
    if (!self->motion_is_fresh)
        self->stepper.motion(self->v, self->table, self->v + model.integrated.first, self->motion);
    self->motion_is_fresh = 1;
}

static const char *project_first_state(Instance *self) {
    const int n = model.integrated.count;
    double *x = self->v + model.integrated.first, *projected = self->work, moved = INFINITY;
    for (int pass = 0; pass < MOST_PROJECTIONS && !(moved < NEGLIGIBLE_PROJECTION); pass++) {
        const char *error = call(self, self->stepper.constraints, x, projected);
        if (error) return error;
        moved = 0;
        for (int i = 0; i < n; i++) moved += fabs(projected[i] - x[i]), x[i] = projected[i];
    }
    if (least_indicator(projected + n) < 0) halt_at_event(self, projected + n);
    return NULL;
}

static const char *check_first_motion(Instance *self) {
    const int n = model.integrated.count;
    evaluate_motion(self);
    for (int i = 0; i < n; i++)
        if (!is_finite(self->v[model.integrated.first + i] + self->motion[i])) return model.unsettled;
    const double stable = self->motion[n + STABLE_STEP], shortest = self->v[SHORTEST_STEP];
    if (check_stable_step(stable)) return explain(self, check_stable_step(stable), stable);
    if (shortest > stable && !is_for_exchange())
        return explain(self, "the shortest step allowed is %g s, but none over %g s is stable", shortest, stable);
    return NULL;
}

const char *take_first_state(Instance *self) {
    double *v = self->v;
    v[HALTED] = v[HALTING_EVENT] = 0, v[WANTED_STEP] = FIRST_WANTED_STEP;
    memset(v + model.buffers.first, 0, model.buffers.count * sizeof(double));
    forget_results(self);
    const char *error = call(self, model.start, self->unknowns, self->work);
    if (error) return error;
    memcpy(v + model.memory.first, self->work, (model.memory.count + model.integrated.count) * sizeof(double));
    if (is_sampled()) return NULL;
    return (error = project_first_state(self)) ? error : check_first_motion(self);
}

/* After `span` has passed. The observations are those in `self->motion`. */
const char *update_memory(Instance *self, double span) {
    if (!model.update) return NULL;
    const int n = model.memory.count;
    double *memory = self->v + model.memory.first, *next = self->work, *in = next + n;
    memcpy(in, memory, n * sizeof(double));
    in[n] = span;
    memcpy(in + n + 1, self->motion + model.integrated.count + FIRST_OBSERVATION,
           model.observation_count * sizeof(double));
    const char *error = call(self, model.update, in, next);
    if (!error) memcpy(memory, next, n * sizeof(double));
    if (model.motion_reads_memory) self->motion_is_fresh = 0;
    return error;
}

static const char *accept_step(Instance *self, const Trial *trial, double h) {
    memcpy(self->v + model.integrated.first, trial->end, model.integrated.count * sizeof(double));
    memcpy(self->motion, trial->rates[4], motion_size() * sizeof(double));
    return update_memory(self, h);
}

static const char *integrate_leg(Instance *self, StepControl *control) {
    Trial trial = lay_out_trial(self);
    const double *limits = self->motion + model.integrated.count, *indicators = trial.end + model.integrated.count;
    const char *error = NULL;
    while (control->left > 0 && !self->v[HALTED] && !error) {
        evaluate_motion(self);
        if (plan_step(control, limits[STABLE_STEP], limits[TOLERANCE])) break;
        const Refusal refusal =
            try_step(&trial, self->stepper.motion, self->stepper.constraints, self->v, self->table, control->h);
        const Findings found = {.rate_change = trial.rate_change, .correction = trial.correction,
                                .margin = least_indicator(indicators), .refused = refusal != NULL};
        const Verdict verdict = judge_step(control, found);
        if (verdict == STEP_FAILED) break;
        if (verdict == STEP_REFUSED) return explain(self, refusal, self->v[DETAIL]);
        if (verdict != STEP_REJECTED) error = accept_step(self, &trial, control->h);
        if (verdict == STEP_HALTED) halt_at_event(self, indicators);
    }
    return control->failure ? explain(self, control->failure, control->detail) : error;
}

const char *integrate(Instance *self, double span) {
    const char *error = NULL;
    for (double left = span; left > 0 && !self->v[HALTED] && !error; left -= LONGEST_LEG) {
        StepControl control = begin_leg(smaller(left, LONGEST_LEG), self->v[WANTED_STEP], self->v[SHORTEST_STEP]);
        error = integrate_leg(self, &control);
        self->v[WANTED_STEP] = control.wanted;
    }
    return error;
}
