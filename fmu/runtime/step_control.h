/* How long a step to try, and what to make of it. docs/solver.md explains the rules.
   Nothing here knows an instance, so that a batch can keep one StepControl for each of its lanes. */
#ifndef STEP_CONTROL_H
#define STEP_CONTROL_H

#include "model.h"

#define LONGEST_LEG 1.0    /* s integrated at a time, so that no step is lost in the rounding of what is left */
#define FIRST_WANTED_STEP 1.0 /* s; long, so that stability alone bounds the first step */
#define STIFFEST_STEP 1e-7 /* s; a model that needs shorter steps would seem to hang */
#define EVENT_STEP 1e-6    /* s; how closely the time of a halt is found */
#define HOPELESS_STEP 1e-11 /* s; a step this short that still fails would fail at any length */
#define MOST_TINY_STEPS 20000   /* an impact takes a few; more are a crawl that would not end */
#define STEP_OVERRUN 1e-6       /* the share by which a step may be too long, so that rounding adds no step */
#define LARGEST_CORRECTION 1e-6 /* a larger one is no drift, but a jump to another solution of the constraints */
#define CORRECTION_PER_TOLERANCE 100 /* and so much more drift comes with a loose tolerance */
#define SAFETY 0.9                   /* aims below the tolerance, so that few steps are rejected */
#define LEAST_GROWTH 0.2
#define MOST_GROWTH 4.0
#define EVENT_SHRINKAGE 0.25 /* of a step that has passed an event */
/* A jump in a force cannot be resolved, only crossed in a short step. */
#define JUMP_STEP 1e-3  /* what counts as short, as a share of the stable step */
#define JUMP_ERROR 1e3  /* how many tolerances of error such a step may have */

typedef struct {
    double left;       /* of this leg */
    double wanted;     /* by the error control */
    double shortest;   /* 0, or the step below which accuracy gives way to the bound on work */
    double trials;     /* that this leg may still take under that bound */
    int tiny_steps;
    double h, stable, tolerance; /* of the step that is being tried */
    int compulsory;              /* the bound on work allows it no second try */
    const char *failure;         /* a format in which %g stands for `detail` */
    double detail;
} StepControl;

/* What a trial has shown. The norms are squared, and weighted by Model.state_weights. */
typedef struct {
    double rate_change; /* from the last stage to the step's end */
    double correction;  /* by the projection */
    double margin;      /* the least of the event indicators */
    int refused;        /* by the projection */
} Findings;

typedef enum {
    STEP_ACCEPTED,
    STEP_HALTED, /* accepted, and it ends at an event */
    STEP_REJECTED,
    STEP_REFUSED, /* the model's refusal stands */
    STEP_FAILED   /* see StepControl.failure */
} Verdict;

static inline double steps_to_cover(double span, double step) { return larger(ceil(span / step - STEP_OVERRUN), 1); }

static inline StepControl begin_leg(double span, double wanted, double shortest) {
    const double trials = shortest > 0 ? steps_to_cover(span, shortest) + 1 : 0;
    return (StepControl){.left = span, .wanted = wanted, .shortest = shortest, .trials = trials};
}

static inline const char *check_stable_step(double stable) {
    if (stable >= STIFFEST_STEP) return NULL;
    if (stable != stable) return "a force or a rate has no finite value in this state";
    return "a stiffness or damping is too high for the mass that it moves: it needs steps of %g s";
}

/* Sets `h`, one of equal steps that end exactly with the leg. Returns `failure`, which is NULL if it can go on. */
static inline const char *plan_step(StepControl *control, double stable, double tolerance) {
    control->stable = control->detail = stable, control->tolerance = tolerance;
    if ((control->failure = check_stable_step(stable))) return control->failure;
    double steps = steps_to_cover(control->left, smaller(stable, control->wanted));
    if (control->shortest > 0) {
        /* A step longer than the shortest is a gamble, taken only while there is a trial to spare. */
        const double most_steps = steps_to_cover(control->left, control->shortest);
        control->compulsory = steps >= most_steps || control->trials <= most_steps;
        if (control->compulsory) steps = most_steps;
        control->trials--;
    }
    control->h = control->detail = control->left / steps;
    if (control->h < STIFFEST_STEP / 2 && ++control->tiny_steps > MOST_TINY_STEPS)
        control->failure = "the motion is too fast to follow: it needs steps of %g s";
    return control->failure;
}

/* In tolerances. The derivative at a step's end begins the next step, so this estimate costs nothing. */
static inline double step_error(const StepControl *control, Findings found) {
    const double largest = LARGEST_CORRECTION + CORRECTION_PER_TOLERANCE * control->tolerance;
    if (found.refused || !(sqrt(found.correction) < largest) || found.margin != found.margin) return INFINITY;
    return sqrt(found.rate_change) * control->h / (6 * control->tolerance);
}

static inline Verdict give_up(StepControl *control) {
    control->failure = "the solver cannot go on: a force or a rate has no finite value, or no step is short enough "
                       "(the last was %g s)";
    return STEP_FAILED;
}

static inline Verdict judge_step(StepControl *control, Findings found) {
    const double h = control->h, error = step_error(control, found);
    const double growth = clamp(SAFETY / sqrt(sqrt(error)), LEAST_GROWTH, MOST_GROWTH);
    if (found.refused && (h < EVENT_STEP || control->compulsory)) return STEP_REFUSED;
    if (control->compulsory) {
        if (!is_finite(found.rate_change + found.correction) || found.margin != found.margin) return give_up(control);
    } else if (!(error <= (h < JUMP_STEP * control->stable ? JUMP_ERROR : 1))) {
        control->wanted = h * growth;
        return h > HOPELESS_STEP ? STEP_REJECTED : give_up(control);
    } else if (found.margin < 0 && h > EVENT_STEP) {
        control->wanted = h * EVENT_SHRINKAGE;
        return STEP_REJECTED;
    }
    /* An accepted step never asks for less than what crosses a jump: that would not make the error smaller. */
    const double crossing = JUMP_STEP / 2 * smaller(control->stable, 2 / JUMP_STEP * h);
    control->wanted = larger(h * growth, growth < 1 ? crossing : control->wanted);
    control->left -= h;
    return found.margin < 0 ? STEP_HALTED : STEP_ACCEPTED;
}

#endif
