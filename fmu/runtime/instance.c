/* An instance's variables, and its way from parameters to a running state. A refused call changes nothing. */
#include "instance.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define LONGEST_SPAN 1e7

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

void reset(Instance *self) {
    self->progress = (Progress){.stop_time = INFINITY, .mode = INSTANTIATED};
    memcpy(self->progress.file, start_file, strlen(start_file));
    memset(self->v + HALTED, 0, (model.value_count - HALTED) * sizeof(double));
    for (unsigned i = 0; i < model.variable_count; i++)
        if (model.variables[i].type != STRING) self->v[model.variables[i].slot] = start_values[i];
    self->readiness = UNSETTLED;
}

/* Outputs come from the inputs that the last step used, so that none feeds through. */
static void hold_inputs(Instance *self) {
    memcpy(self->v + model.first_held_input, self->v + model.first_input, model.input_count * sizeof(double));
    self->fresh_groups = 0;
}

const char *initialise(Instance *self) {
    const char *error;
    if (self->readiness == UNSETTLED) {
        if ((error = load_table(self)) || (error = call(self, model.prepare, NULL, NULL))) return error;
        if (model.settle && (error = settle(self))) return error;
        self->readiness = SETTLED;
    }
    if (self->readiness == SETTLED) {
        hold_inputs(self);
        if ((error = begin(self))) return error;
        self->readiness = STARTED;
    }
    return NULL;
}

const char *step(Instance *self, double time, double span) {
    Progress *progress = &self->progress;
    if (!(span >= 0 && span <= LONGEST_SPAN))
        return explain(self, "the step is %g s; it must be from 0 to %g s", span, LONGEST_SPAN);
    const double rounding = 1e-6 * larger(span, 1) + 1e-12 * fabs(progress->time);
    if (!(fabs(time - progress->time) <= rounding))
        return explain(self, "the step begins at %.12g s, but the unit is at %.12g s", time, progress->time);
    if (time + span > progress->stop_time + rounding)
        return explain(self, "the step ends at %.12g s, after the stop time %.12g s", time + span, progress->stop_time);

    const char *error = NULL;
    if (span > 0 && !self->v[HALTED]) {
        hold_inputs(self);
        if (model.update) {
            double in[MAX_STATES + 1];
            memcpy(in, self->v + model.first_state, model.state_count * sizeof(double));
            in[model.state_count] = span;
            error = call(self, model.update, in, self->v + model.first_state);
        }
        /* A second at a time, so that the shortest step is never lost in the rounding of what remains. */
        for (double left = span; model.rates && left > 0 && !error && !self->v[HALTED]; left -= 1)
            error = integrate(self, smaller(left, 1));
    }
    if (error) progress->mode = FAILED;
    else progress->time = time + span;
    return error;
}

static const char *check_references(Instance *self, Type type, const unsigned *references, size_t count,
                                    const void *values) {
    static const char *const types[] = {"Real", "Integer", "Boolean", "String"};
    if (count && (!references || !values)) return "an array is NULL";
    for (size_t i = 0; i < count; i++) {
        if (references[i] >= model.variable_count) return explain(self, "unknown value reference %u", references[i]);
        const Variable *variable = &model.variables[references[i]];
        if (variable->type != type)
            return explain(self, "%s is a %s, not a %s", variable->name, types[variable->type], types[type]);
    }
    return NULL;
}

const char *get_numbers(Instance *self, Type type, const unsigned *references, size_t count, void *values) {
    const char *error = check_references(self, type, references, count, values);
    for (size_t i = 0; i < count && !error; i++) {
        const Variable *variable = &model.variables[references[i]];
        if (variable->role >= STATE && self->readiness != STARTED) {
            if (self->progress.mode == INSTANTIATED)
                return explain(self, "%s cannot be read before fmi2EnterInitializationMode", variable->name);
            if ((error = initialise(self))) return error;
        }
        if (variable->role == COMPUTED && !(self->fresh_groups >> variable->group & 1)) {
            model.outputs[variable->group](self->v, self->table, self->v + model.first_state, NULL);
            self->fresh_groups |= 1u << variable->group;
        }
        const double value = self->v[variable->slot];
        if (!is_finite(value)) return explain(self, "%s has no finite value in this state", variable->name);
        if (type == REAL) ((double *)values)[i] = value;
        else ((int *)values)[i] = (int)value;
    }
    return error;
}

const char *check_value(Instance *self, const Variable *variable, double value) {
    if (value != value) return explain(self, "%s is NaN", variable->name);
    if (value >= variable->minimum && value <= variable->maximum && is_finite(value))
        return variable->type == REAL || value == floor(value) ? NULL
                                                               : explain(self, "%s is not whole", variable->name);
    return explain(self, "%s = %.10g is outside its limits, %g to %g", variable->name, value, variable->minimum,
                   variable->maximum);
}

static const char *check_settable(Instance *self, const Variable *variable) {
    if (variable->role >= STATE) return explain(self, "%s is computed by the unit and cannot be set", variable->name);
    if (variable->role < TUNABLE && self->progress.mode == STEPPING)
        return explain(self, "%s is fixed once initialisation has ended", variable->name);
    return NULL;
}

static double number_at(Type type, const void *values, size_t i) {
    if (type == REAL) return ((const double *)values)[i];
    return type == BOOLEAN ? ((const int *)values)[i] != 0 : ((const int *)values)[i];
}

const char *set_numbers(Instance *self, Type type, const unsigned *references, size_t count, const void *values) {
    const char *error = check_references(self, type, references, count, values);
    for (size_t i = 0; i < count && !error; i++) {
        const Variable *variable = &model.variables[references[i]];
        if (!(error = check_settable(self, variable))) error = check_value(self, variable, number_at(type, values, i));
    }
    if (error) return error;

    int derive = 0;
    for (size_t i = 0; i < count; i++) {
        const Variable *variable = &model.variables[references[i]];
        self->v[variable->slot] = number_at(type, values, i);
        derive |= variable->role == FIXED || variable->role == TUNABLE;
    }
    if (self->progress.mode != STEPPING) {
        if (derive) self->readiness = UNSETTLED;
        else if (self->readiness == STARTED) self->readiness = SETTLED;
    } else if (derive) {
        self->fresh_groups = 0;
        if ((error = call(self, model.prepare, NULL, NULL))) self->progress.mode = FAILED;
    }
    return error;
}

/* A model's only string is the name of its table file. */
const char *get_file(Instance *self, const unsigned *references, size_t count, const char **values) {
    const char *error = check_references(self, STRING, references, count, values);
    for (size_t i = 0; i < count && !error; i++) values[i] = self->progress.file;
    return error;
}

const char *set_file(Instance *self, const unsigned *references, size_t count, const char *const *values) {
    const char *error = check_references(self, STRING, references, count, values);
    if (error || !count) return error;
    const Variable *variable = &model.variables[references[count - 1]];
    const char *file = values[count - 1];
    if ((error = check_settable(self, variable))) return error;
    if (!file || strlen(file) >= MAX_PATH_BYTES)
        return explain(self, "%s must be a string of under %d bytes", variable->name, MAX_PATH_BYTES);
    const size_t length = strlen(file);
    memmove(self->progress.file, file, length);
    memset(self->progress.file + length, 0, MAX_PATH_BYTES - length);
    self->readiness = UNSETTLED;
    return NULL;
}
