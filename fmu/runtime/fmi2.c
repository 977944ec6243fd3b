/* The 44 entry points of FMI 2.0, for co-simulation and Model Exchange. */
#include "fmi2Functions.h"

#define FMI_NAME "fmi2"
typedef fmi2CallbackLogger Logger;
#include "entry.h"

static void send_to_log(const Component *component, Outcome outcome, const char *category, const char *text) {
    component->logger(component->environment, component->name, (fmi2Status)outcome, category, text);
}

/* Both kinds of unit */

const char *fmi2GetTypesPlatform(void) { return fmi2TypesPlatform; }
const char *fmi2GetVersion(void) { return fmi2Version; }

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String token, fmi2String resources,
                              const fmi2CallbackFunctions *callbacks, fmi2Boolean visible, fmi2Boolean logging) {
    return instantiate(__func__, (Request){.name = name, .token = token, .resources = resources,
                                           .for_exchange = type == fmi2ModelExchange, .logging = logging,
                                           .logger = callbacks ? callbacks->logger : NULL,
                                           .environment = callbacks ? callbacks->componentEnvironment : NULL});
}

void fmi2FreeInstance(fmi2Component component) { free_component(component); }

fmi2Status fmi2SetDebugLogging(fmi2Component component, fmi2Boolean on, size_t count, const fmi2String categories[]) {
    PERFORM(ANY_MODE, switch_logging(component, on, count, categories));
}

/* A parameter sets the tolerance, so that every host gets the same result. */
fmi2Status fmi2SetupExperiment(fmi2Component component, fmi2Boolean has_tolerance, fmi2Real tolerance, fmi2Real start,
                               fmi2Boolean has_stop, fmi2Real stop) {
    PERFORM(INSTANTIATED, set_times(self, start, has_stop, stop));
}

fmi2Status fmi2EnterInitializationMode(fmi2Component component) { PERFORM(INSTANTIATED, enter(self, INITIALISING)); }
fmi2Status fmi2ExitInitializationMode(fmi2Component component) { PERFORM(INITIALISING, leave_initialisation(self)); }
fmi2Status fmi2Terminate(fmi2Component component) { PERFORM(RUNNING | FAILED, enter(self, TERMINATED)); }
fmi2Status fmi2Reset(fmi2Component component) { PERFORM(ANY_MODE, (reset(self), (const char *)NULL)); }

#define ACCESSORS(Get, Set, Value, type, format)                                                                       \
    fmi2Status Get(fmi2Component component, const fmi2ValueReference references[], size_t count, Value values[]) {     \
        PERFORM(ANY_MODE, get_numbers(self, type, (Selection){references, count}, format, values));                    \
    }                                                                                                                  \
    fmi2Status Set(fmi2Component component, const fmi2ValueReference references[], size_t count,                       \
                   const Value values[]) {                                                                             \
        PERFORM(SETTABLE, set_numbers(self, type, (Selection){references, count}, format, values));                    \
    }
ACCESSORS(fmi2GetReal, fmi2SetReal, fmi2Real, REAL, AS_DOUBLE)
ACCESSORS(fmi2GetInteger, fmi2SetInteger, fmi2Integer, INTEGER, AS_INT)
ACCESSORS(fmi2GetBoolean, fmi2SetBoolean, fmi2Boolean, BOOLEAN, AS_INT)

fmi2Status fmi2GetString(fmi2Component component, const fmi2ValueReference references[], size_t count,
                         fmi2String values[]) {
    PERFORM(ANY_MODE, get_file(self, (Selection){references, count}, values));
}

fmi2Status fmi2SetString(fmi2Component component, const fmi2ValueReference references[], size_t count,
                         const fmi2String values[]) {
    PERFORM(SETTABLE, set_file(self, (Selection){references, count}, values));
}

fmi2Status fmi2GetFMUstate(fmi2Component component, fmi2FMUstate *state) { PERFORM(ANY_MODE, get_state(self, state)); }
fmi2Status fmi2SetFMUstate(fmi2Component component, fmi2FMUstate state) { PERFORM(ANY_MODE, set_state(self, state)); }
fmi2Status fmi2FreeFMUstate(fmi2Component component, fmi2FMUstate *state) { PERFORM(ANY_MODE, free_state(state)); }

fmi2Status fmi2SerializedFMUstateSize(fmi2Component component, fmi2FMUstate state, size_t *size) {
    PERFORM(ANY_MODE, measure_state(size));
}

fmi2Status fmi2SerializeFMUstate(fmi2Component component, fmi2FMUstate state, fmi2Byte bytes[], size_t size) {
    PERFORM(ANY_MODE, serialise(state, bytes, size));
}

fmi2Status fmi2DeSerializeFMUstate(fmi2Component component, const fmi2Byte bytes[], size_t size, fmi2FMUstate *state) {
    PERFORM(ANY_MODE, deserialise(self, bytes, size, state));
}

fmi2Status fmi2GetDirectionalDerivative(fmi2Component component, const fmi2ValueReference unknowns[],
                                        size_t unknown_count, const fmi2ValueReference knowns[], size_t known_count,
                                        const fmi2Real seed[], fmi2Real result[]) {
    PERFORM(READABLE, directional_derivative(self, (Selection){unknowns, unknown_count},
                                             (Selection){knowns, known_count}, seed, result));
}

/* Co-simulation */

fmi2Status fmi2DoStep(fmi2Component component, fmi2Real time, fmi2Real span, fmi2Boolean no_rollback) {
    PERFORM(STEPPING, step_and_tell(component, time, span));
}

/* A step never runs on in the background or ends early. The standard's answer to any other question is Discard. */
#define STATUS(Name, Value, known, answer)                                                                             \
    fmi2Status Name(fmi2Component component, const fmi2StatusKind kind, Value *value) {                                \
        PERFORM_THEN_ATTEMPT(INITIALISED, value ? NULL : "the value is NULL",                                          \
                             (int)kind == (known) ? (*value = (answer), NULL) : "this status is not available");       \
    }
STATUS(fmi2GetRealStatus, fmi2Real, fmi2LastSuccessfulTime, self->v[TIME])
STATUS(fmi2GetBooleanStatus, fmi2Boolean, fmi2Terminated, fmi2False)
STATUS(fmi2GetStatus, fmi2Status, -1, fmi2OK)
STATUS(fmi2GetIntegerStatus, fmi2Integer, -1, 0)
STATUS(fmi2GetStringStatus, fmi2String, -1, "")

fmi2Status fmi2CancelStep(fmi2Component component) { PERFORM(ANY_MODE, "no step is in progress"); }

fmi2Status fmi2SetRealInputDerivatives(fmi2Component component, const fmi2ValueReference references[], size_t count,
                                       const fmi2Integer orders[], const fmi2Real values[]) {
    PERFORM(ANY_MODE, count ? "inputs are held over a step, not interpolated" : NULL);
}

fmi2Status fmi2GetRealOutputDerivatives(fmi2Component component, const fmi2ValueReference references[], size_t count,
                                        const fmi2Integer orders[], fmi2Real values[]) {
    PERFORM(ANY_MODE, count ? "this unit provides no time derivatives of its outputs" : NULL);
}

/* Model Exchange */

fmi2Status fmi2EnterEventMode(fmi2Component component) { PERFORM(AT_EVENT | CONTINUOUS, enter(self, AT_EVENT)); }
fmi2Status fmi2EnterContinuousTimeMode(fmi2Component component) { PERFORM(AT_EVENT, enter(self, CONTINUOUS)); }
fmi2Status fmi2SetTime(fmi2Component component, fmi2Real time) { PERFORM(AT_EVENT | CONTINUOUS, set_time(self, time)); }

fmi2Status fmi2NewDiscreteStates(fmi2Component component, fmi2EventInfo *event) {
    if (event) *event = (fmi2EventInfo){0};
    PERFORM(AT_EVENT, handle_event(self));
}

fmi2Status fmi2CompletedIntegratorStep(fmi2Component component, fmi2Boolean no_rollback, fmi2Boolean *event,
                                       fmi2Boolean *terminate) {
    if (event) *event = fmi2False;
    if (terminate) *terminate = fmi2False;
    PERFORM(CONTINUOUS, complete_step(self));
}

fmi2Status fmi2SetContinuousStates(fmi2Component component, const fmi2Real states[], size_t count) {
    PERFORM(AT_EVENT | CONTINUOUS, set_states(self, states, count));
}

fmi2Status fmi2GetContinuousStates(fmi2Component component, fmi2Real states[], size_t count) {
    PERFORM(READABLE, get_states(self, states, count));
}

fmi2Status fmi2GetNominalsOfContinuousStates(fmi2Component component, fmi2Real nominals[], size_t count) {
    PERFORM(ANY_MODE, get_nominals(self, nominals, count));
}

fmi2Status fmi2GetDerivatives(fmi2Component component, fmi2Real derivatives[], size_t count) {
    PERFORM_THEN_ATTEMPT(READABLE, check_evaluation(self, model.derivatives, derivatives, count),
                         evaluate(self, model.derivative_group, model.derivatives, derivatives));
}

fmi2Status fmi2GetEventIndicators(fmi2Component component, fmi2Real indicators[], size_t count) {
    PERFORM_THEN_ATTEMPT(READABLE, check_evaluation(self, model.indicators, indicators, count),
                         evaluate(self, model.indicator_group, model.indicators, indicators));
}
