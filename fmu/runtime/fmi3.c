/* The 75 entry points of FMI 3.0, for co-simulation and Model Exchange. */
#include "fmi3Functions.h"

#define FMI_NAME "fmi3"
typedef fmi3LogMessageCallback Logger;
#include "entry.h"

static void send_to_log(const Component *component, Outcome outcome, const char *category, const char *text) {
    component->logger(component->environment, (fmi3Status)outcome, category, text);
}

/* Every variable is a scalar. */
static const char *check_count(size_t references, size_t values) {
    return references == values ? NULL : "the number of values is not that of the value references";
}

/* Both kinds of unit */

const char *fmi3GetVersion(void) { return fmi3Version; }

fmi3Instance fmi3InstantiateModelExchange(fmi3String name, fmi3String token, fmi3String resources, fmi3Boolean visible,
                                          fmi3Boolean logging, fmi3InstanceEnvironment environment, Logger logger) {
    return instantiate(__func__, (Request){.name = name, .token = token, .resources = resources, .for_exchange = 1,
                                           .logging = logging, .logger = logger, .environment = environment});
}

fmi3Instance fmi3InstantiateCoSimulation(fmi3String name, fmi3String token, fmi3String resources, fmi3Boolean visible,
                                         fmi3Boolean logging, fmi3Boolean event_mode, fmi3Boolean early_return,
                                         const fmi3ValueReference intermediates[], size_t intermediate_count,
                                         fmi3InstanceEnvironment environment, Logger logger,
                                         fmi3IntermediateUpdateCallback intermediate_update) {
    return instantiate(__func__, (Request){.name = name, .token = token, .resources = resources, .logging = logging,
                                           .objection = event_mode ? "this unit has no event mode" : NULL,
                                           .logger = logger, .environment = environment});
}

fmi3Instance fmi3InstantiateScheduledExecution(fmi3String name, fmi3String token, fmi3String resources,
                                               fmi3Boolean visible, fmi3Boolean logging,
                                               fmi3InstanceEnvironment environment, Logger logger,
                                               fmi3ClockUpdateCallback clock_update, fmi3LockPreemptionCallback lock,
                                               fmi3UnlockPreemptionCallback unlock) {
    return instantiate(__func__, (Request){.objection = "this unit is not for Scheduled Execution", .logger = logger,
                                           .environment = environment});
}

void fmi3FreeInstance(fmi3Instance component) { free_component(component); }

fmi3Status fmi3SetDebugLogging(fmi3Instance component, fmi3Boolean on, size_t count, const fmi3String categories[]) {
    PERFORM(ANY_MODE, switch_logging(component, on, count, categories));
}

/* A parameter sets the tolerance, so that every host gets the same result. */
fmi3Status fmi3EnterInitializationMode(fmi3Instance component, fmi3Boolean has_tolerance, fmi3Float64 tolerance,
                                       fmi3Float64 start, fmi3Boolean has_stop, fmi3Float64 stop) {
    PERFORM(INSTANTIATED, (error = set_times(self, start, has_stop, stop)) ? error : enter(self, INITIALISING));
}

fmi3Status fmi3ExitInitializationMode(fmi3Instance component) { PERFORM(INITIALISING, leave_initialisation(self)); }
fmi3Status fmi3Terminate(fmi3Instance component) { PERFORM(RUNNING | FAILED, enter(self, TERMINATED)); }
fmi3Status fmi3Reset(fmi3Instance component) { PERFORM(ANY_MODE, (reset(self), (const char *)NULL)); }

/* `get` and `set` see the variables as `selection`. */
#define ACCESSORS(Get, Set, Value, get, set)                                                                           \
    fmi3Status Get(fmi3Instance component, const fmi3ValueReference references[], size_t count, Value values[],        \
                   size_t value_count) {                                                                               \
        const Selection selection = {references, count};                                                               \
        PERFORM(ANY_MODE, (error = check_count(count, value_count)) ? error : (get));                                  \
    }                                                                                                                  \
    fmi3Status Set(fmi3Instance component, const fmi3ValueReference references[], size_t count, const Value values[],  \
                   size_t value_count) {                                                                               \
        const Selection selection = {references, count};                                                               \
        PERFORM(SETTABLE, (error = check_count(count, value_count)) ? error : (set));                                  \
    }
#define NUMBERS(Get, Set, Value, type, format)                                                                         \
    ACCESSORS(Get, Set, Value, get_numbers(self, type, selection, format, values),                                     \
              set_numbers(self, type, selection, format, values))
NUMBERS(fmi3GetFloat64, fmi3SetFloat64, fmi3Float64, REAL, AS_DOUBLE)
NUMBERS(fmi3GetInt32, fmi3SetInt32, fmi3Int32, INTEGER, AS_INT)
NUMBERS(fmi3GetBoolean, fmi3SetBoolean, fmi3Boolean, BOOLEAN, AS_BOOL)
ACCESSORS(fmi3GetString, fmi3SetString, fmi3String, get_file(self, selection, values),
          set_file(self, selection, values))

fmi3Status fmi3GetFMUState(fmi3Instance component, fmi3FMUState *state) { PERFORM(ANY_MODE, get_state(self, state)); }
fmi3Status fmi3SetFMUState(fmi3Instance component, fmi3FMUState state) { PERFORM(ANY_MODE, set_state(self, state)); }
fmi3Status fmi3FreeFMUState(fmi3Instance component, fmi3FMUState *state) { PERFORM(ANY_MODE, free_state(state)); }

fmi3Status fmi3SerializedFMUStateSize(fmi3Instance component, fmi3FMUState state, size_t *size) {
    PERFORM(ANY_MODE, measure_state(size));
}

fmi3Status fmi3SerializeFMUState(fmi3Instance component, fmi3FMUState state, fmi3Byte bytes[], size_t size) {
    PERFORM(ANY_MODE, serialise(state, bytes, size));
}

fmi3Status fmi3DeserializeFMUState(fmi3Instance component, const fmi3Byte bytes[], size_t size, fmi3FMUState *state) {
    PERFORM(ANY_MODE, deserialise(self, bytes, size, state));
}

fmi3Status fmi3GetDirectionalDerivative(fmi3Instance component, const fmi3ValueReference unknowns[],
                                        size_t unknown_count, const fmi3ValueReference knowns[], size_t known_count,
                                        const fmi3Float64 seed[], size_t seed_count, fmi3Float64 result[],
                                        size_t result_count) {
    PERFORM(READABLE,
            (error = check_count(known_count, seed_count)) || (error = check_count(unknown_count, result_count))
                ? error
                : directional_derivative(self, (Selection){unknowns, unknown_count}, (Selection){knowns, known_count},
                                         seed, result));
}

fmi3Status fmi3GetAdjointDerivative(fmi3Instance component, const fmi3ValueReference unknowns[], size_t unknown_count,
                                    const fmi3ValueReference knowns[], size_t known_count, const fmi3Float64 seed[],
                                    size_t seed_count, fmi3Float64 result[], size_t result_count) {
    PERFORM(READABLE,
            (error = check_count(unknown_count, seed_count)) || (error = check_count(known_count, result_count))
                ? error
                : adjoint_derivative(self, (Selection){unknowns, unknown_count}, (Selection){knowns, known_count}, seed,
                                     result));
}

/* Co-simulation */

fmi3Status fmi3DoStep(fmi3Instance component, fmi3Float64 time, fmi3Float64 span, fmi3Boolean no_rollback,
                      fmi3Boolean *event, fmi3Boolean *terminate, fmi3Boolean *early_return, fmi3Float64 *reached) {
    if (event) *event = fmi3False;
    if (terminate) *terminate = fmi3False;
    if (early_return) *early_return = fmi3False;
    if (reached && component) *reached = ((Instance *)component)->v[TIME];
    PERFORM(STEPPING, (error = step_and_tell(component, time, span), reached ? *reached = self->v[TIME] : 0, error));
}

/* Model Exchange */

fmi3Status fmi3EnterEventMode(fmi3Instance component) { PERFORM(AT_EVENT | CONTINUOUS, enter(self, AT_EVENT)); }
fmi3Status fmi3EnterContinuousTimeMode(fmi3Instance component) { PERFORM(AT_EVENT, enter(self, CONTINUOUS)); }
fmi3Status fmi3EvaluateDiscreteStates(fmi3Instance component) { PERFORM(AT_EVENT, NULL); }

fmi3Status fmi3SetTime(fmi3Instance component, fmi3Float64 time) {
    PERFORM(AT_EVENT | CONTINUOUS, set_time(self, time));
}

fmi3Status fmi3UpdateDiscreteStates(fmi3Instance component, fmi3Boolean *again, fmi3Boolean *terminate,
                                    fmi3Boolean *new_nominals, fmi3Boolean *new_states, fmi3Boolean *has_next_event,
                                    fmi3Float64 *next_event) {
    fmi3Boolean *const flags[] = {again, terminate, new_nominals, new_states, has_next_event};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if (flags[i]) *flags[i] = fmi3False;
    if (next_event) *next_event = 0;
    PERFORM(AT_EVENT, handle_event(self));
}

fmi3Status fmi3CompletedIntegratorStep(fmi3Instance component, fmi3Boolean no_rollback, fmi3Boolean *event,
                                       fmi3Boolean *terminate) {
    if (event) *event = fmi3False;
    if (terminate) *terminate = fmi3False;
    PERFORM(CONTINUOUS, complete_step(self));
}

fmi3Status fmi3SetContinuousStates(fmi3Instance component, const fmi3Float64 states[], size_t count) {
    PERFORM(AT_EVENT | CONTINUOUS, set_states(self, states, count));
}

fmi3Status fmi3GetContinuousStates(fmi3Instance component, fmi3Float64 states[], size_t count) {
    PERFORM(READABLE, get_states(self, states, count));
}

fmi3Status fmi3GetNominalsOfContinuousStates(fmi3Instance component, fmi3Float64 nominals[], size_t count) {
    PERFORM(ANY_MODE, get_nominals(self, nominals, count));
}

fmi3Status fmi3GetContinuousStateDerivatives(fmi3Instance component, fmi3Float64 derivatives[], size_t count) {
    PERFORM_THEN_ATTEMPT(READABLE, check_evaluation(self, model.derivatives, derivatives, count),
                         evaluate(self, model.derivative_group, model.derivatives, derivatives));
}

fmi3Status fmi3GetEventIndicators(fmi3Instance component, fmi3Float64 indicators[], size_t count) {
    PERFORM_THEN_ATTEMPT(READABLE, check_evaluation(self, model.indicators, indicators, count),
                         evaluate(self, model.indicator_group, model.indicators, indicators));
}

static const char *count_slots(Slots slots, size_t *count) {
    if (count) *count = slots.count;
    return count ? NULL : "the count is NULL";
}

fmi3Status fmi3GetNumberOfContinuousStates(fmi3Instance component, size_t *count) {
    PERFORM(ANY_MODE, count_slots(model.derivatives, count));
}

fmi3Status fmi3GetNumberOfEventIndicators(fmi3Instance component, size_t *count) {
    PERFORM(ANY_MODE, count_slots(model.indicators, count));
}

/* What no model here has. Asking for none of it is no mistake. */

#define NO_SUCH_TYPE (selection.count ? "this unit has no variable of this type" : NULL)
#define UNUSED_TYPE(Get, Set, Value) ACCESSORS(Get, Set, Value, NO_SUCH_TYPE, NO_SUCH_TYPE)
UNUSED_TYPE(fmi3GetFloat32, fmi3SetFloat32, fmi3Float32)
UNUSED_TYPE(fmi3GetInt8, fmi3SetInt8, fmi3Int8)
UNUSED_TYPE(fmi3GetUInt8, fmi3SetUInt8, fmi3UInt8)
UNUSED_TYPE(fmi3GetInt16, fmi3SetInt16, fmi3Int16)
UNUSED_TYPE(fmi3GetUInt16, fmi3SetUInt16, fmi3UInt16)
UNUSED_TYPE(fmi3GetUInt32, fmi3SetUInt32, fmi3UInt32)
UNUSED_TYPE(fmi3GetInt64, fmi3SetInt64, fmi3Int64)
UNUSED_TYPE(fmi3GetUInt64, fmi3SetUInt64, fmi3UInt64)

#define LACKS(what, Name, ...)                                                                                         \
    fmi3Status Name(fmi3Instance component, const fmi3ValueReference references[], size_t count, __VA_ARGS__) {        \
        PERFORM(ANY_MODE, count ? "this unit has no " what : NULL);                                                    \
    }
LACKS("binary variables", fmi3GetBinary, size_t sizes[], fmi3Binary values[], size_t value_count)
LACKS("binary variables", fmi3SetBinary, const size_t sizes[], const fmi3Binary values[], size_t value_count)
LACKS("clocks", fmi3GetClock, fmi3Clock values[])
LACKS("clocks", fmi3SetClock, const fmi3Clock values[])
LACKS("clocks", fmi3GetIntervalDecimal, fmi3Float64 intervals[], fmi3IntervalQualifier qualifiers[])
LACKS("clocks", fmi3GetIntervalFraction, fmi3UInt64 ticks[], fmi3UInt64 per_second[], fmi3IntervalQualifier kinds[])
LACKS("clocks", fmi3GetShiftDecimal, fmi3Float64 shifts[])
LACKS("clocks", fmi3GetShiftFraction, fmi3UInt64 ticks[], fmi3UInt64 per_second[])
LACKS("clocks", fmi3SetIntervalDecimal, const fmi3Float64 intervals[])
LACKS("clocks", fmi3SetIntervalFraction, const fmi3UInt64 ticks[], const fmi3UInt64 per_second[])
LACKS("clocks", fmi3SetShiftDecimal, const fmi3Float64 shifts[])
LACKS("clocks", fmi3SetShiftFraction, const fmi3UInt64 ticks[], const fmi3UInt64 per_second[])
LACKS("time derivatives of its outputs", fmi3GetOutputDerivatives, const fmi3Int32 orders[], fmi3Float64 values[],
      size_t value_count)

fmi3Status fmi3EnterConfigurationMode(fmi3Instance component) { PERFORM(ANY_MODE, "no parameter is structural"); }
fmi3Status fmi3ExitConfigurationMode(fmi3Instance component) { PERFORM(ANY_MODE, "no parameter is structural"); }
fmi3Status fmi3EnterStepMode(fmi3Instance component) { PERFORM(ANY_MODE, "co-simulation here has no event mode"); }

fmi3Status fmi3ActivateModelPartition(fmi3Instance component, fmi3ValueReference clock, fmi3Float64 time) {
    PERFORM(ANY_MODE, "this unit has no clocks");
}

fmi3Status fmi3GetNumberOfVariableDependencies(fmi3Instance component, fmi3ValueReference reference, size_t *count) {
    PERFORM(ANY_MODE, "the dependencies are in modelDescription.xml");
}

fmi3Status fmi3GetVariableDependencies(fmi3Instance component, fmi3ValueReference dependent, size_t its_elements[],
                                       fmi3ValueReference independents[], size_t their_elements[],
                                       fmi3DependencyKind kinds[], size_t count) {
    PERFORM(ANY_MODE, "the dependencies are in modelDescription.xml");
}
