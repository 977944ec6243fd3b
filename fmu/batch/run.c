/* Steps wired batches, a block at a time. Threads share a run by each taking the next block that is free. */
#include <stdio.h>

#include "batch.h"
#include "floating_point.h"
#include "processor.h"

/* Each sees what the stages before it have just computed. */
typedef struct {
    const Batch *batch;
    Kernel *advance, *report;
} Stage;

/* A variable by its stage and its place in the stage's table, or with the stage FED a column of the fed values. */
enum { FED = -1 };
typedef struct {
    int64_t stage, number;
} Port;

typedef struct {
    Port from, to;
} Wire;

typedef struct {
    int64_t stage_count, wire_count, recorded_count;
    const Stage *stages;
    const Wire *wires;
    const Port *recorded;
    int64_t steps;
    double span;
    const double *fed;
    int64_t fed_row_stride, fed_step_stride;
    double *record; /* by row, step and port */
    int64_t next_block, failures;
} Run;

/* The run of one block. Each lane has its own place in it, so one with a hard step holds up no other. */
typedef struct {
    Run *run;
    int64_t first, width, used; /* the first row, and how many lanes there are and have one */
    Block *blocks;              /* of each stage */
    int sound[MOST_LANES];      /* whether the lane has not failed in any stage */
    int64_t steps[MOST_LANES], stages[MOST_LANES]; /* where each lane is */
} Pass;

static const Variable *variable_at(const Run *run, Port port) {
    return &run->stages[port.stage].batch->variables[port.number];
}

static double *values_at(const Pass *pass, Port port) {
    return pass->blocks[port.stage].v + variable_at(pass->run, port)->slot * pass->width;
}

static int is_plainly_valid(const Variable *input, double value) {
    return value >= input->minimum && value <= input->maximum && is_finite(value) &&
           (input->type == REAL || value == floor(value));
}

/* Returns where to write why. */
static char *fail(Pass *pass, int64_t stage, int lane) {
    pass->sound[lane] = 0;
    __atomic_fetch_add(&pass->run->failures, 1, __ATOMIC_RELAXED);
    return pass->run->stages[stage].batch->messages[pass->first + lane];
}

static void open_blocks(Pass *pass) {
    for (int lane = 0; lane < pass->width; lane++) pass->sound[lane] = lane < pass->used;
    for (int64_t stage = 0; stage < pass->run->stage_count; stage++) {
        const Batch *batch = pass->run->stages[stage].batch;
        Block *block = &pass->blocks[stage];
        block->v = batch->blocks + pass->first * batch->lane_length;
        block->may_leave_some = pass->run->steps > 1;
        for (int lane = 0; lane < pass->width; lane++) {
            const int64_t row = pass->first + (lane < pass->used ? lane : 0); /* spare lanes are never active */
            block->rows[lane] = batch->rows + row * batch->row_length;
            block->tables[lane] = batch->tables[row]->numbers;
            block->failures[lane] = NULL, block->unfinished[lane] = 0;
            if (*batch->messages[row]) pass->sound[lane] = 0;
        }
    }
}

static void call_kernel(Pass *pass, int64_t stage, Kernel *kernel, const int *chosen) {
    Block *block = &pass->blocks[stage];
    int count = 0;
    for (int lane = 0; lane < pass->width; lane++) count -= block->active[lane] = -(chosen[lane] && pass->sound[lane]);
    if (!kernel || !count) return;
    kernel(block, pass->run->span);
    for (int lane = 0; lane < pass->used; lane++)
        if (pass->sound[lane] && block->failures[lane])
            snprintf(fail(pass, stage, lane), MESSAGE_BYTES, block->failures[lane], block->details[lane]);
}

static void carry(Pass *pass, Wire wire, const int *chosen) {
    const Run *run = pass->run;
    const Batch *batch = run->stages[wire.to.stage].batch;
    const Variable input = *variable_at(run, wire.to);
    const int is_fed = wire.from.stage == FED;
    const int64_t by_lane = is_fed ? run->fed_row_stride : 1, by_step = is_fed ? run->fed_step_stride : 0;
    const double *from = is_fed ? run->fed + pass->first * by_lane + wire.from.number : values_at(pass, wire.from);
    double *to = values_at(pass, wire.to);
    for (int lane = 0; lane < pass->used; lane++) {
        if (!chosen[lane] || !pass->sound[lane]) continue;
        double value = from[lane * by_lane + pass->steps[lane] * by_step];
        if (is_plainly_valid(&input, value) || batch->admit(&input, &value, batch->messages[pass->first + lane]))
            to[lane] = value;
        else fail(pass, wire.to.stage, lane);
    }
}

/* A row that has failed has no results. */
static void record(Pass *pass, const int *chosen) {
    const Run *run = pass->run;
    const int64_t count = run->recorded_count, steps = run->steps ? run->steps : 1;
    const double *values[count + 1];
    for (int64_t column = 0; column < count; column++) values[column] = values_at(pass, run->recorded[column]);
    for (int lane = 0; lane < pass->used; lane++) {
        if (!chosen[lane]) continue;
        double *row = run->record + ((pass->first + lane) * steps + pass->steps[lane]++) * count;
        for (int64_t column = 0; column < count && pass->sound[lane]; column++)
            if (!is_finite(row[column] = values[column][lane]))
                snprintf(fail(pass, run->recorded[column].stage, lane), MESSAGE_BYTES,
                         "%s has no finite value in this state", variable_at(run, run->recorded[column])->name);
        for (int64_t column = 0; column < count && !pass->sound[lane]; column++) row[column] = NAN;
    }
}

/* Takes the lanes that are at this stage through it, but for those that it leaves unfinished. Returns whether there
   were any. */
static int pass_stage(Pass *pass, int64_t stage) {
    const Run *run = pass->run;
    int chosen[MOST_LANES] = {0}, count = 0;
    for (int lane = 0; lane < pass->used; lane++)
        count += chosen[lane] = pass->stages[lane] == stage && pass->steps[lane] < run->steps;
    for (int64_t n = 0; n < run->wire_count; n++)
        if (run->wires[n].to.stage == stage) carry(pass, run->wires[n], chosen);
    call_kernel(pass, stage, run->stages[stage].advance, chosen);
    for (int lane = 0; lane < pass->used; lane++) {
        chosen[lane] &= !(pass->blocks[stage].unfinished[lane] && pass->sound[lane]);
        if (chosen[lane]) pass->stages[lane] = (stage + 1) % run->stage_count;
    }
    call_kernel(pass, stage, run->stages[stage].report, chosen);
    if (stage == run->stage_count - 1) record(pass, chosen);
    return count > 0;
}

static void run_block(Pass *pass) {
    const Run *run = pass->run;
    int every[MOST_LANES], reads_old_outputs = !run->steps;
    for (int lane = 0; lane < MOST_LANES; lane++) every[lane] = 1;
    open_blocks(pass);
    for (int64_t n = 0; n < run->wire_count; n++)
        reads_old_outputs |= run->wires[n].from.stage >= run->wires[n].to.stage;
    for (int64_t stage = 0; stage < run->stage_count && reads_old_outputs; stage++)
        call_kernel(pass, stage, run->stages[stage].report, every);
    if (!run->steps) record(pass, every);
    for (int busy = run->steps > 0; busy;) {
        busy = 0;
        for (int64_t stage = 0; stage < run->stage_count; stage++) busy |= pass_stage(pass, stage);
    }
}

/* With no steps, it records the present moment. */
EXPORTED void take_blocks(Run *run) {
    const uint64_t host_mode = swap_mode(OWN_MODE);
    const int64_t count = run->stages[0].batch->count, width = run->stages[0].batch->width;
    Block blocks[run->stage_count];
    for (int64_t first; (first = width * __atomic_fetch_add(&run->next_block, 1, __ATOMIC_RELAXED)) < count;) {
        Pass pass = {run, first, width, count - first < width ? count - first : width, blocks};
        run_block(&pass);
    }
    swap_mode(host_mode);
}

/* The first row with a fed value that its input refuses, or -1. */
EXPORTED int64_t find_refused_row(const Run *run, char *message) {
    const int64_t rows = run->fed_row_stride ? run->stages[0].batch->count : 1;
    for (int64_t row = 0; row < rows; row++)
        for (const Wire *wire = run->wires; wire < run->wires + run->wire_count; wire++) {
            const Variable *input = variable_at(run, wire->to);
            for (int64_t step = 0; step < run->steps && wire->from.stage == FED; step++) {
                double value = run->fed[row * run->fed_row_stride + step * run->fed_step_stride + wire->from.number];
                if (!is_plainly_valid(input, value) && !run->stages[wire->to.stage].batch->admit(input, &value, message))
                    return row;
            }
        }
    return -1;
}

EXPORTED int x86_level(void) { return processor_level(); }
