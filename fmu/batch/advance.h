/* Advances a block by a span, as `do_step` does an instance. Each lane takes its own steps, under the rules of
   step_control.h, and is idle once it has covered the span. The file that includes this defines `model`, the
   procedures `model_motion`, `model_constraints` and `model_update`, and the sizes that are used below. */
typedef Lanes Real;
typedef Mask Refusal;
typedef Block *Table;
#include "trial_step.h"

enum { STRAGGLERS = 4 }; /* when no more than one lane in so many is still going, it may be left for the next call */
enum { MOTION_SIZE = INTEGRATED_COUNT + FIRST_OBSERVATION + OBSERVATION_COUNT };

INLINE void take(Mask mask, Real *to, const Real *from, int count) {
    for (int i = 0; i < count; i++) to[i] = blend(mask, from[i], to[i]);
}

/* Returns the lanes that refuse. */
static Mask update_lanes(Block *block, Mask mask, Real span, const Real *observations) {
    Real *v = (Real *)block->v, in[MEMORY_COUNT + 1 + OBSERVATION_COUNT], next[MEMORY_COUNT + 1];
    for (int i = 0; i < MEMORY_COUNT; i++) in[i] = v[FIRST_MEMORY + i];
    in[MEMORY_COUNT] = span;
    for (int i = 0; i < OBSERVATION_COUNT; i++) in[MEMORY_COUNT + 1 + i] = observations[i];
    activate(block, mask);
    const Mask refused = model_update(v, block, in, next);
    take(mask & ~refused, v + FIRST_MEMORY, next, MEMORY_COUNT);
    return refused;
}

#if INTEGRATED_COUNT
/* The least indicator, or NaN if any is, and its number from 1. */
INLINE Real least_indicator(const Real *indicators, Real *event) {
    Real least = INFINITY;
    for (int i = 0; i < EVENT_COUNT; i++) {
        *event = blend(indicators[i] < least, i + 1, *event);
        least = blend((indicators[i] < least) | (indicators[i] != indicators[i]), indicators[i], least);
    }
    return least;
}

INLINE int count_of(Mask mask) { return (int)-__builtin_reduce_add(mask); }

/* Takes the lanes further along the legs in their controls. Returns those that have failed. */
static Mask integrate_leg(Block *block, Mask going, int may_leave_some) {
    Real *v = (Real *)block->v, *x = v + FIRST_INTEGRATED;
    Real rates[5][MOTION_SIZE], stage[INTEGRATED_COUNT], end[INTEGRATED_COUNT + EVENT_COUNT];
    Trial trial = {.rates = {rates[0], rates[1], rates[2], rates[3], rates[4]}, .stage = stage, .end = end};
    const Real *limits = rates[0] + INTEGRATED_COUNT;
    const Mask begun = going;
    const int most_left = may_leave_some ? count_of(begun) / STRAGGLERS : 0;
    StepControl *controls = block->controls;
    Mask failed = 0;

    for (int is_fresh = 0; count_of(going) > most_left; is_fresh = !MOTION_READS_MEMORY) {
        activate(block, going);
        if (!is_fresh) model_motion(v, block, x, rates[0]);
        double h[WIDTH] __attribute__((aligned(sizeof(Real))));
        EACH_LANE {
            if (block->active[lane] && plan_step(&controls[lane], limits[STABLE_STEP][lane], limits[TOLERANCE][lane]))
                block->active[lane] = 0;
            h[lane] = block->active[lane] ? controls[lane].h : 0;
        }
        const Mask refused = try_step(&trial, model_motion, model_constraints, v, block, *(Real *)h);

        Real event = 0, verdict = STEP_REJECTED, left;
        const Real margin = least_indicator(end + INTEGRATED_COUNT, &event);
        EACH_LANE {
            const Findings found = {.rate_change = trial.rate_change[lane], .correction = trial.correction[lane],
                                    .margin = margin[lane], .refused = refused[lane] != 0};
            if (block->active[lane]) verdict[lane] = judge_step(&controls[lane], found);
            if (going[lane] && controls[lane].failure) verdict[lane] = STEP_FAILED;
            left[lane] = controls[lane].left;
        }
        const Mask halted = verdict == STEP_HALTED, accepted = halted | (verdict == STEP_ACCEPTED);
        take(accepted, x, end, INTEGRATED_COUNT);
        take(accepted, rates[0], rates[4], MOTION_SIZE);
        failed |= (verdict == STEP_FAILED) | (verdict == STEP_REFUSED);
        if (any(accepted)) failed |= update_lanes(block, accepted, *(Real *)h, limits + FIRST_OBSERVATION);
        v[HALTED] = blend(halted, 1, v[HALTED]), v[HALTING_EVENT] = blend(halted, event, v[HALTING_EVENT]);
        going &= ~(failed | halted) & (left > 0);
    }
    EACH_LANE if (begun[lane]) {
        v[WANTED_STEP][lane] = controls[lane].wanted, block->unfinished[lane] = going[lane];
        if (controls[lane].failure)
            block->failures[lane] = controls[lane].failure, block->details[lane] = controls[lane].detail;
    }
    return failed;
}
#endif

/* The active lanes begin the span, unless they are unfinished. */
EXPORTED void kernel(Block *block, double span) {
    Real *v = (Real *)block->v;
    Mask sound = mask_of(block->active);
    const Mask beginning = sound & ~mask_of(block->unfinished) & (v[HALTED] == 0);
    take(beginning, v + FIRST_HELD_INPUT, v + FIRST_INPUT, INPUT_COUNT);
#if INTEGRATED_COUNT
    for (double left = span; left > 0; left -= LONGEST_LEG) {
        EACH_LANE if (!block->unfinished[lane])
            block->controls[lane] = begin_leg(smaller(left, LONGEST_LEG), v[WANTED_STEP][lane], v[SHORTEST_STEP][lane]);
        sound &= ~integrate_leg(block, sound & (v[HALTED] == 0), block->may_leave_some && span <= LONGEST_LEG);
    }
#else
    sound &= ~update_lanes(block, beginning, span, NULL);
#endif
    v[TIME] = blend(sound & ~mask_of(block->unfinished), v[TIME] + span, v[TIME]);
    EACH_LANE if (sound[lane]) block->failures[lane] = NULL; /* a refusal that a shorter step has avoided */
}
