/* An instance's life: its way from parameters to a running state, and its steps in co-simulation. */
#include "instance.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "processor.h"

#define LONGEST_SPAN 1e7 /* s */
/* Hosts sum or multiply their steps, so their time differs from ours by these shares of a step and of the time. */
#define SPAN_ROUNDING 1e-6
#define TIME_ROUNDING 1e-12

/* `self` is all zeros. All the memory that stepping needs is taken here, in sizes that follow from the model. */
const char *create_instance(Instance *self) {
    const size_t work = settling_work() > solver_work() ? settling_work() : solver_work();
    const size_t numbers = model.value_count + model.unknown_count + motion_size() + model.variable_count + work;
    self->v = calloc(numbers, sizeof(double));
    self->backup = malloc(saved_size());
    self->fresh_groups = calloc(model.group_count + 1, 1);
    index_variables(self);
    if (!self->v || !self->backup || !self->fresh_groups || !self->lookup) return "out of memory";
    self->unknowns = self->v + model.value_count;
    self->motion = self->unknowns + model.unknown_count;
    self->column = self->motion + motion_size();
    self->work = self->column + model.variable_count;
    self->can_run_cases = !CASES_NEED_AVX2 || processor_level() >= AVX2_LEVEL;
    reset(self);
    return NULL;
}

void destroy_instance(Instance *self) {
    free(self->v), free(self->backup), free(self->fresh_groups), free(self->lookup);
    free_table(self);
}

const char *explain(Instance *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->message, sizeof self->message, format, arguments);
    va_end(arguments);
    return self->message;
}

const char *call(Instance *self, Procedure *procedure, const double *in, double *out) {
    const char *refusal = procedure(self->v, self->table, in, out);
    return refusal ? explain(self, refusal, self->v[DETAIL]) : NULL;
}

void forget_results(Instance *self) {
    memset(self->fresh_groups, 0, model.group_count);
    self->motion_is_fresh = 0;
}

/* Procedures read the held inputs. In co-simulation those are what the last step used, so nothing feeds through. */
void hold_inputs(Instance *self) {
    double *held = self->v + model.held_inputs.first;
    const size_t size = model.inputs.count * sizeof(double);
    if (!memcmp(held, self->v + model.inputs.first, size)) return;
    memcpy(held, self->v + model.inputs.first, size);
    forget_results(self);
}

const char *prepare_constants(Instance *self) {
    forget_results(self);
    const char *error = call(self, model.prepare, NULL, NULL);
    double chosen = 0;
    if (self->can_run_cases) model.choice(self->v, self->table, NULL, &chosen);
    self->stepper = chosen ? model_cases[(int)chosen - 1] : model.stepper;
    return error;
}

void reset(Instance *self) {
    self->progress = (Progress){.stop_time = INFINITY, .mode = INSTANTIATED};
    memcpy(self->progress.file, start_file, strlen(start_file));
    memset(self->v + TIME, 0, (model.value_count - TIME) * sizeof(double));
    for (int i = 0; i < model.variable_count; i++)
        if (model.variables[i].role <= INPUT) self->v[model.variables[i].slot] = start_values[i];
    self->readiness = UNSETTLED;
}

const char *set_times(Instance *self, double start, int has_stop, double stop) {
    if (!is_finite(start)) return "the start time is not finite";
    if (has_stop && !(stop >= start))
        return explain(self, "the stop time %g s is before the start time %g s", stop, start);
    self->v[TIME] = self->progress.update_time = start;
    self->progress.stop_time = has_stop ? stop : INFINITY;
    return NULL;
}

/* Does only what the changes since the last call make necessary. */
const char *initialise(Instance *self) {
    const char *error;
    if (self->readiness == UNSETTLED) {
        if ((error = load_table(self)) || (error = prepare_constants(self))) return error;
        if (model.settle && (error = find_settled_start(self))) return error;
        self->readiness = SETTLED;
    }
    if (self->readiness == SETTLED) {
        hold_inputs(self);
        if ((error = take_first_state(self))) return error;
        self->readiness = STARTED;
    }
    return NULL;
}

const char *enter(Instance *self, Mode mode) {
    self->progress.mode = mode;
    return NULL;
}

const char *leave_initialisation(Instance *self) {
    const char *error = initialise(self);
    return error ? error : enter(self, is_for_exchange() ? AT_EVENT : STEPPING);
}

static const char *check_step(Instance *self, double time, double span) {
    const double now = self->v[TIME], stop = self->progress.stop_time;
    if (!(span >= 0 && span <= LONGEST_SPAN))
        return explain(self, "the step is %g s; it must be from 0 to %g s", span, LONGEST_SPAN);
    const double rounding = SPAN_ROUNDING * larger(span, 1) + TIME_ROUNDING * fabs(now);
    if (!(fabs(time - now) <= rounding))
        return explain(self, "the step begins at %.12g s, but the unit is at %.12g s", time, now);
    if (time + span > stop + rounding)
        return explain(self, "the step ends at %.12g s, after the stop time %.12g s", time + span, stop);
    return NULL;
}

const char *do_step(Instance *self, double time, double span) {
    const char *error = check_step(self, time, span);
    if (error) return error;
    if (span > 0 && !self->v[HALTED]) {
        hold_inputs(self);
        memset(self->fresh_groups, 0, model.group_count);
        error = is_sampled() ? update_memory(self, span) : integrate(self, span);
    }
    if (error) self->progress.mode = FAILED;
    else self->v[TIME] = time + span;
    return error;
}
