/* The skeleton that all steps share: loops, loads, stores and the barriers between those. A single
 * op is a nest of one step, so fused and unfused code come from the same recipes. */
#include "base/integer.h"
#include "lower/parts.h"
#include "lower/vector/ops.h"

/* A value along the part of a row that is in registers. */
typedef struct Strip {
    int count; /* 1 also for a value that is the same along the row; 0 until it is there */
    Lanes parts[MAX_ROW_REGISTERS];
} Strip;

typedef struct {
    Scope *s;
    const Nest *nest;
    bool is_flat, holds_rows;
    bool hoists_columns; /* the steps on one row come before the loop over all of them */
    Count rows, cols;
    int part_count;
    bool has_unordered_loads; /* since the last barrier */
    bool is_ordered_outside;  /* a barrier before the loop over these rows is enough */
    Strip *outputs, *loads;
} Skeleton;

static Window window_for(const Skeleton *k, const Port *port)
{
    Window window = window_of_port(k->s, port);
    if (k->is_flat) {
        window.strides[AXIS_ROW] = (Stride){.step = k->cols.bound};
        window.strides[AXIS_COL] = (Stride){.step = 1};
    }
    return window;
}

static bool varies_along(const Skeleton *k, const Port *port, Axis axis)
{
    return k->is_flat || port->strides[axis] != 0;
}

static void move_to_part(const Skeleton *k, int part)
{
    if (k->holds_rows)
        move_to_chunk(k->s, k->cols, part);
}

static const char *part_name(const Skeleton *k, const Port *port, int part)
{
    bool has_parts = k->part_count > 1 && varies_along(k, port, AXIS_COL);
    return register_name(k->s, port->use->value, has_parts ? part : -1);
}

static Lanes load_at_position(Skeleton *k, const Port *port, const Window *window)
{
    Scope *s = k->s;
    k->has_unordered_loads = true;
    if (port->kind == PORT_BITS)
        return lanes_in(window_load_bits(s, window));
    int64_t chunk;
    bool is_invariant = !varies_along(k, port, AXIS_ROW) && constant_integer(s->chunk, &chunk) &&
                        window_is_direct(s, window);
    Builder here = s->at;
    if (is_invariant && s->outermost_loop)
        hoist(s, &s->spare_vectors);
    Lanes value = window_load(s, window);
    s->at = here;
    return value;
}

/* Loads are made when they are first needed, to keep few registers in use. */
static Lanes input_at(Skeleton *k, const Port *port, int part)
{
    if (port->kind == PORT_TABLE) {
        k->has_unordered_loads = true;
        return (Lanes){0};
    }
    Strip *strip = port->source == FROM_MEMORY ? &k->loads[port->load] : &k->outputs[port->source];
    if (port->source == FROM_MEMORY &&
        strip->count <= (varies_along(k, port, AXIS_COL) ? part : 0)) {
        Window window = window_for(k, port);
        Lanes value = load_at_position(k, port, &window);
        reg_named(value.reg, part_name(k, port, part));
        strip->parts[strip->count++] = value;
    }
    Lanes value = strip->parts[min_of(part, strip->count - 1)];
    return lanes_as(k->s, value, port->dtype);
}

static void store_output(Skeleton *k, int index)
{
    Scope *s = k->s;
    const Step *step = &k->nest->steps[index];
    const Strip *strip = &k->outputs[index];
    for (int part = 0; part < strip->count; part++) {
        Value *reg = strip->parts[part].reg;
        if (reg && !reg->name)
            reg->name = part_name(k, &step->output, part);
    }
    if (!step->stored)
        return;
    if (k->has_unordered_loads && !k->is_ordered_outside &&
        store_order(k->nest, index) != ORDER_IMPLIED) {
        build_barrier(s, BAR_VLD_VST);
        k->has_unordered_loads = false;
    }
    Window window = window_for(k, &step->output);
    for (int part = 0; part < strip->count; part++) {
        move_to_part(k, part);
        if (step->output.kind == PORT_BITS)
            window_store_bits(s, &window, strip->parts[part].reg);
        else
            window_store(s, &window, strip->parts[part]);
    }
}

static void finish_fold(Skeleton *k, int index, const Fold *fold)
{
    const Step *step = &k->nest->steps[index];
    scope_attribute(k->s, step->op);
    k->outputs[index].count = 1;
    k->outputs[index].parts[0] = fold_across(k->s, fold, step->output.dtype, k->nest->holds_rows);
    store_output(k, index);
}

static void run_step(Skeleton *k, int index, Fold *fold)
{
    const Step *step = &k->nest->steps[index];
    Strip *output = &k->outputs[index];
    scope_attribute(k->s, step->op);
    output->count = step->sharing == SHARES_ROWS ? 1 : k->part_count;
    for (int part = 0; part < output->count; part++) {
        Lanes inputs[MAX_INPUTS] = {{0}};
        move_to_part(k, part);
        for (int i = 0; i < step->input_count; i++)
            inputs[i] = input_at(k, &step->inputs[i], part);
        if (step->reduces)
            fold_along_row(k->s, fold, inputs[0]);
        else
            output->parts[part] = step_value(k->s, step, inputs);
    }
    if (!step->reduces)
        store_output(k, index);
}

static void hold_row(Skeleton *k)
{
    for (int i = 0; i < k->nest->count; i++) {
        const Step *step = &k->nest->steps[i];
        if (k->hoists_columns && step->sharing == SHARES_COLUMNS)
            continue;
        Fold fold = step->reduces ? row_fold(k->s, step->op) : (Fold){0};
        run_step(k, i, &fold);
        if (step->reduces)
            finish_fold(k, i, &fold);
    }
}

static void compute_row_values(Skeleton *k)
{
    move_to_chunk(k->s, k->cols, 0);
    for (const Step *step = k->nest->steps; step < k->nest->steps + k->nest->count; step++) {
        scope_attribute(k->s, step->op);
        for (const Port *port = step->inputs; port < step->inputs + step->input_count; port++)
            if (port->source == FROM_MEMORY && !varies_along(k, port, AXIS_COL))
                input_at(k, port, 0);
        if (step->sharing == SHARES_ROWS)
            run_step(k, (int)(step - k->nest->steps), NULL);
    }
}

static void stream_row(Skeleton *k)
{
    Scope *s = k->s;
    const Step *steps = k->nest->steps;
    Fold folds[MAX_NEST_STEPS];
    compute_row_values(k);
    for (int i = 0; i < k->nest->count; i++) {
        folds[i] = steps[i].reduces ? row_fold(s, steps[i].op) : (Fold){0};
        if (steps[i].reduces && k->cols.bound > lane_count(s))
            fold_prepare(s, &folds[i]);
    }
    Loop chunks;
    chunks_begin(s, &chunks, k->cols);
    for (int i = 0; i < k->nest->count; i++)
        fold_carry(s, &chunks, &folds[i]);
    for (int i = 0; i < k->nest->count; i++)
        if (steps[i].sharing != SHARES_ROWS)
            run_step(k, i, &folds[i]);
    loop_end(s, &chunks);
    move_to_chunk(s, k->cols, 0);
    k->has_unordered_loads = true;
    for (int i = 0; i < k->nest->count; i++)
        if (steps[i].reduces)
            finish_fold(k, i, &folds[i]);
}

static void run_rows(Skeleton *k, Value *first, Count count)
{
    Loop rows;
    for (int i = 0; i < k->nest->load_count; i++)
        k->loads[i].count = 0;
    k->s->row = k->s->zero;
    for (int i = 0; k->hoists_columns && i < k->nest->count; i++)
        if (k->nest->steps[i].sharing == SHARES_COLUMNS)
            run_step(k, i, NULL);
    rows_begin(k->s, &rows, count);
    k->s->row = int32_add(k->s, first, k->s->row);
    if (k->holds_rows)
        hold_row(k);
    else
        stream_row(k);
    loop_end(k->s, &rows);
}

/* A store that narrows in place needs a barrier in every trip, or else one each time that the
 * number of rows done has doubled. This is how often it can do so; 0 if that gains too little. */
static int count_doublings(const Skeleton *k, int64_t rows)
{
    enum { FEWEST = 3 };
    StoreOrder worst = ORDER_IMPLIED;
    for (int i = 0; i < k->nest->count; i++)
        if (k->nest->steps[i].stored && store_order(k->nest, i) > worst)
            worst = store_order(k->nest, i);
    int count = 0;
    for (; worst == ORDER_BY_HALVES && rows > 0 && rows % 2 == 0; rows /= 2)
        count++;
    return count >= FEWEST ? count : 0;
}

static void run_doubling_rows(Skeleton *k, int doublings)
{
    Scope *s = k->s;
    Count first = count_exactly(s, k->rows.bound >> doublings);
    run_rows(k, s->zero, first);
    Loop phases;
    Value *done = int32_of(s, first.value);
    k->is_ordered_outside = true;
    loop_begin(s, &phases, count_exactly(s, doublings));
    loop_carry(s, &phases, &done);
    done->name = intern_name(s->ctx, "done");
    build_barrier(s, BAR_VLD_VST);
    run_rows(k, done, (Count){.value = done, .bound = k->rows.bound / 2});
    done = int32_add(s, done, done);
    loop_end(s, &phases);
}

/* What is left for hoisted values. */
static Pressure spare_registers(const Skeleton *k, int held_parts)
{
    enum { MASKS_INSIDE = 5 }; /* all lanes, the tail, and three for a recipe */
    const Target *target = k->s->ctx->target;
    Pressure pressure = nest_pressure(k->nest, held_parts);
    int inside = 0;
    for (int i = 0; i < k->nest->count; i++)
        inside = (int)max_of(inside, recipe_registers(k->nest->steps[i].op));
    return (Pressure){target->vector_registers - pressure.vectors - inside,
                      target->mask_registers - pressure.masks - MASKS_INSIDE};
}

/* For each part of a row: the registers that steps on one row fill. */
static int count_column_values(const Nest *nest)
{
    int count = 0;
    for (const Step *step = nest->steps; step < nest->steps + nest->count; step++)
        if (step->sharing == SHARES_COLUMNS)
            count += dtype_bits(step->output.dtype) == 64 ? 2 : 1;
    return count;
}

/* And those that the other steps load, the same in every row. */
static int count_repeated_loads(const Skeleton *k)
{
    int count = 0;
    for (const Step *step = k->nest->steps; step < k->nest->steps + k->nest->count; step++)
        for (const Port *port = step->inputs; port < step->inputs + step->input_count; port++)
            count += step->sharing == SHARES_ELEMENTS && port->source == FROM_MEMORY &&
                     !varies_along(k, port, AXIS_ROW) && varies_along(k, port, AXIS_COL);
    return count;
}

/* A row that could stream is held too, if what all rows share can then stay in registers. */
static void choose_form(Skeleton *k)
{
    int held = nest_held_parts(k->nest);
    int computed = count_column_values(k->nest);
    int shared = computed + count_repeated_loads(k);
    int64_t parts = divide_up(k->cols.bound, lane_count(k->s));
    if (!held && shared && k->rows.bound > 1 && parts <= MAX_ROW_REGISTERS &&
        (k->cols.is_exact || parts == 1)) {
        Pressure spare = spare_registers(k, (int)parts);
        held = spare.masks >= 0 && spare.vectors >= shared * parts ? (int)parts : 0;
    }
    Pressure spare = spare_registers(k, held);
    k->holds_rows = held > 0;
    k->part_count = (int)max_of(held, 1);
    k->hoists_columns = held && spare.vectors >= computed * held;
    k->s->spare_vectors = spare.vectors - (k->hoists_columns ? computed * held : 0);
    k->s->spare_masks = spare.masks;
}

static void build_nest(Scope *s, const void *subject)
{
    const Nest *nest = subject;
    ARRAY_RESERVE(&s->ctx->scratch, &s->lowering->strips, (size_t)(nest->count + nest->load_count));
    Strip *strips = s->lowering->strips.items;
    Skeleton k = {.s = s,
                  .nest = nest,
                  .is_flat = nest->is_flat,
                  .rows = count_of(s, nest->lengths[AXIS_ROW]),
                  .cols = count_of(s, nest->lengths[AXIS_COL]),
                  .outputs = strips,
                  .loads = strips + nest->count};
    if (k.is_flat) {
        k.cols = count_times(s, k.rows, k.cols.bound);
        k.rows = count_exactly(s, 1);
    }
    if (k.rows.bound == 0 || k.cols.bound == 0)
        return;
    choose_form(&k);

    /* For the barriers, each register of a flat loop counts as a row. */
    int64_t lanes = lane_count(s);
    int64_t rows = !k.is_flat ? k.rows.bound : k.cols.bound % lanes == 0 ? k.cols.bound / lanes : 0;
    int doublings = nest->lengths[AXIS_ROW].tile ? 0 : count_doublings(&k, rows);
    if (doublings == 0) {
        run_rows(&k, s->zero, k.rows);
        return;
    }
    k.rows = count_exactly(s, rows);
    k.cols = k.is_flat ? count_exactly(s, lanes) : k.cols;
    run_doubling_rows(&k, doublings);
}

void lower_nest(Scope *s, const Nest *nest)
{
    scope_attribute(s, nest->steps[0].op);
    scope_build(s, nest->lane_bits, build_nest, nest);
}
