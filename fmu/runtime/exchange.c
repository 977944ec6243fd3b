/* Model Exchange: the host integrates. Derivatives and event indicators are computed variables of the model. */
#include "instance.h"

#include <string.h>

static const char *check_array(Instance *self, const double *values, size_t count, int expected) {
    if (!is_for_exchange()) return "this unit is for co-simulation only";
    if (count != (size_t)expected)
        return explain(self, "the array has %g values instead of %d", (double)count, expected);
    return count && !values ? "the array is NULL" : NULL;
}

/* Nothing depends on the time itself, so it may also step back. */
const char *set_time(Instance *self, double time) {
    if (!is_finite(time)) return "the time is not finite";
    self->v[TIME] = time;
    return NULL;
}

const char *get_states(Instance *self, double *states, size_t count) {
    const char *error = check_array(self, states, count, model.state_count);
    if (error || (error = initialise(self))) return error;
    memcpy(states, self->v + model.integrated.first, count * sizeof(double));
    return NULL;
}

const char *set_states(Instance *self, const double *states, size_t count) {
    const char *error = check_array(self, states, count, model.state_count);
    if (error) return error;
    for (size_t i = 0; i < count; i++)
        if (!is_finite(states[i])) return explain(self, "state number %d is not finite", (int)i + 1);
    double *x = self->v + model.integrated.first;
    if (memcmp(x, states, count * sizeof(double))) forget_results(self);
    memcpy(x, states, count * sizeof(double));
    return NULL;
}

const char *get_nominals(Instance *self, double *nominals, size_t count) {
    const char *error = check_array(self, nominals, count, model.state_count);
    for (size_t i = 0; i < count && !error; i++) nominals[i] = 1;
    return error;
}

/* What goes wrong here is the host's mistake. What goes wrong in `evaluate` may go right in a shorter step. */
const char *check_evaluation(Instance *self, Slots slots, const double *values, size_t count) {
    const char *error = check_array(self, values, count, slots.count);
    return error ? error : initialise(self);
}

const char *evaluate(Instance *self, int group, Slots slots, double *values) {
    const char *error = slots.count ? compute_group(self, group) : NULL;
    for (int i = 0; i < slots.count && !error; i++)
        if (!is_finite(self->v[slots.first + i])) error = "a force or a rate has no finite value in this state";
    if (!error && slots.count) memcpy(values, self->v + slots.first, slots.count * sizeof(double));
    return error;
}

const char *complete_step(Instance *self) {
    const double span = self->v[TIME] - self->progress.update_time;
    if (!model.update || span <= 0 || self->v[HALTED]) return NULL;
    if (model.observation_count) evaluate_motion(self);
    const char *error = update_memory(self, span);
    if (!error) self->progress.update_time = self->v[TIME];
    forget_results(self);
    return error;
}

/* Once halted, the model's derivatives are zero. */
const char *handle_event(Instance *self) {
    const double *indicators = self->v + model.indicators.first;
    const char *error = model.event_count ? compute_group(self, model.indicator_group) : NULL;
    for (int i = 0; i < model.event_count && !error && !self->v[HALTED]; i++)
        if (indicators[i] <= 0) halt_at_event(self, indicators);
    return error;
}
