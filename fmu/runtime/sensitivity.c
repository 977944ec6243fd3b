/* Directional and adjoint derivatives of what the model computes from its present state.
   By a state or an input they are exact: the model has procedures that carry a tangent beside each value.
   By a parameter they are central differences, since a parameter acts through the tables and the settled start. */
#include "instance.h"

#include <string.h>

#define PARAMETER_NUDGE 1e-5 /* of its size: about the cube root of the rounding error */
#define LEAST_SIZE 1e-2      /* what counts as the size of a parameter near 0 */

static double *tangent_of(Instance *self, int slot) { return self->v + slot + model.tangent_offset; }

static const Variable *variable_at(Instance *self, Selection selection, size_t i) {
    const Variable *variable = NULL;
    find_variable(self, REAL, selection.references[i], &variable);
    return variable;
}

static const char *check_question(Instance *self, Selection unknowns, const double *for_unknowns, Selection knowns,
                                  const double *for_knowns) {
    if ((unknowns.count && (!unknowns.references || !for_unknowns)) ||
        (knowns.count && (!knowns.references || !for_knowns)))
        return "an array is NULL";
    if (is_sampled()) return "a sampled unit provides no derivatives";
    const char *error = initialise(self);
    const Variable *variable;
    for (size_t i = 0; i < unknowns.count && !error; i++)
        if (!(error = find_variable(self, REAL, unknowns.references[i], &variable)) && variable->role < STATE)
            error = explain(self, "%s is given by the host, so it is no unknown", variable->name);
    for (size_t i = 0; i < knowns.count && !error; i++)
        if (!(error = find_variable(self, REAL, knowns.references[i], &variable)) && variable->role == COMPUTED)
            error = explain(self, "%s is computed by the unit, so it is no known", variable->name);
    return error;
}

/* Where a known's tangent goes, or 0 if it has none. Between steps, an input has no effect until the next one. */
static int seeded_slot(const Instance *self, const Variable *known) {
    if (known->role == STATE) return known->slot;
    if (known->role != INPUT || !(is_for_exchange() || self->progress.mode == INITIALISING)) return 0;
    return known->slot - model.inputs.first + model.held_inputs.first;
}

static const char *add_tangents(Instance *self, Selection unknowns, double *result) {
    Procedure *last_run = NULL;
    for (int group = 0; group < model.group_count; group++) { /* groups that share a procedure are neighbours */
        Procedure *procedure = model.groups[group].tangent;
        for (size_t i = 0; i < unknowns.count && procedure != last_run; i++) {
            const Variable *unknown = variable_at(self, unknowns, i);
            if (unknown->role != COMPUTED || unknown->group != group) continue;
            const char *error = call(self, last_run = procedure, NULL, NULL);
            if (error) return error;
        }
    }
    for (size_t i = 0; i < unknowns.count; i++) {
        const Variable *unknown = variable_at(self, unknowns, i);
        if (unknown->role != MEMORY) result[i] += *tangent_of(self, unknown->slot);
    }
    return NULL;
}

static const char *change_parameter(Instance *self, const Variable *parameter, double value) {
    self->v[parameter->slot] = value;
    if (self->progress.mode != INITIALISING) return prepare_constants(self);
    self->readiness = parameter->role == AFTER_SETTLING ? SETTLED : UNSETTLED;
    return initialise(self);
}

static const char *add_differences(Instance *self, Selection unknowns, const Variable *parameter, double seed,
                                   double *result) {
    const double value = self->v[parameter->slot], nudge = PARAMETER_NUDGE * larger(fabs(value), LEAST_SIZE);
    const double ends[2] = {larger(value - nudge, parameter->minimum), smaller(value + nudge, parameter->maximum)};
    const char *error = NULL;
    for (int end = 0; end < 2 && !error; end++) {
        error = change_parameter(self, parameter, ends[end]);
        for (size_t i = 0; i < unknowns.count && !error; i++) {
            double found = 0;
            error = read_variable(self, variable_at(self, unknowns, i), &found);
            result[i] += (end ? seed : -seed) * found / (ends[1] - ends[0]);
        }
    }
    const char *other_error = change_parameter(self, parameter, value); /* it was accepted before */
    return error ? error : other_error;
}

static const char *differentiate(Instance *self, Selection unknowns, Selection knowns, const double *seed,
                                 double *result) {
    const char *error = NULL;
    int seeded = 0;
    memset(tangent_of(self, model.integrated.first), 0, (model.integrated.count + model.inputs.count) * sizeof(double));
    for (size_t i = 0; i < unknowns.count; i++) result[i] = 0;
    for (size_t i = 0; i < knowns.count && !error; i++) {
        const Variable *known = variable_at(self, knowns, i);
        const int slot = seeded_slot(self, known);
        if (slot) *tangent_of(self, slot) += seed[i], seeded = 1;
        else if (known->role < INPUT && seed[i]) error = add_differences(self, unknowns, known, seed[i], result);
    }
    if (!error && seeded) error = add_tangents(self, unknowns, result);
    for (size_t i = 0; i < unknowns.count && !error; i++)
        if (!is_finite(result[i]))
            error = explain(self, "%s has no finite derivative in this state", variable_at(self, unknowns, i)->name);
    return error;
}

const char *directional_derivative(Instance *self, Selection unknowns, Selection knowns, const double *seed,
                                   double *result) {
    const char *error = check_question(self, unknowns, result, knowns, seed);
    return error ? error : differentiate(self, unknowns, knowns, seed, result);
}

/* A column of the Jacobian at a time. */
const char *adjoint_derivative(Instance *self, Selection unknowns, Selection knowns, const double *seed,
                               double *result) {
    const char *error = check_question(self, unknowns, seed, knowns, result);
    if (!error && unknowns.count > (size_t)model.variable_count) return "there are more unknowns than variables";
    const double one = 1;
    for (size_t j = 0; j < knowns.count && !error; j++) {
        error = differentiate(self, unknowns, (Selection){knowns.references + j, 1}, &one, self->column);
        result[j] = 0;
        for (size_t i = 0; i < unknowns.count && !error; i++) result[j] += seed[i] * self->column[i];
        if (!error && !is_finite(result[j])) error = "the seed is not finite";
    }
    return error;
}
