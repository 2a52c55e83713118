#include "passes/fuse/nest.h"

#include "base/integer.h"

static bool same_shape(const Length *a, const Length *b)
{
    return lengths_equal(a[AXIS_ROW], b[AXIS_ROW]) && lengths_equal(a[AXIS_COL], b[AXIS_COL]);
}

/* DYNAMIC unless both lengths are known. */
static int64_t element_count(const Length *lengths)
{
    bool is_known = !lengths[AXIS_ROW].tile && !lengths[AXIS_COL].tile;
    return is_known ? lengths[AXIS_ROW].bound * lengths[AXIS_COL].bound : DYNAMIC;
}

static int port_count(const Step *step)
{
    return step->input_count + 1;
}

/* The inputs, then the output. */
static Port *port_at(const Step *step, int index)
{
    return (Port *)(index < step->input_count ? &step->inputs[index] : &step->output);
}

/* A dense step can run in any shape with as many elements whose rows stay aligned. */
static bool can_reshape(const Step *step, const Length *shape)
{
    int64_t count = element_count(shape);
    if (count == DYNAMIC || count != element_count(step->lengths) || !step->dense)
        return false;
    for (int i = 0; shape[AXIS_ROW].bound > 1 && i < port_count(step); i++)
        if (shape[AXIS_COL].bound * dtype_bytes(port_at(step, i)->dtype) % BLOCK_BYTES != 0)
            return false;
    return true;
}

static void reshape(Step *step, const Length *shape)
{
    for (int i = 0; i < port_count(step); i++) {
        port_at(step, i)->strides[AXIS_ROW] = shape[AXIS_COL].bound;
        port_at(step, i)->strides[AXIS_COL] = 1;
    }
    step->lengths[AXIS_ROW] = shape[AXIS_ROW];
    step->lengths[AXIS_COL] = shape[AXIS_COL];
}

static bool can_reshape_all(const Nest *nest, const Length *shape)
{
    for (int i = 0; i < nest->count; i++)
        if (!can_reshape(&nest->steps[i], shape))
            return false;
    return true;
}

/* Of a step on a single row or column. */
static Axis long_axis(const Step *step)
{
    return length_is(step->lengths[AXIS_COL], 1) ? AXIS_ROW : AXIS_COL;
}

bool nest_accepts(const Nest *nest, const Step *step, LoopSharing *sharing)
{
    *sharing = SHARES_ELEMENTS;
    if (step->boxed || nest->steps[0].boxed)
        return false;
    if (same_shape(nest->lengths, step->lengths) || can_reshape(step, nest->lengths) ||
        can_reshape_all(nest, step->lengths))
        return true;
    Axis axis = long_axis(step);
    bool spans_rows = lengths_equal(step->lengths[axis], nest->lengths[AXIS_ROW]);
    *sharing = spans_rows ? SHARES_ROWS : SHARES_COLUMNS;
    return !step->anchored && length_is(step->lengths[other_axis(axis)], 1) &&
           (spans_rows || lengths_equal(step->lengths[axis], nest->lengths[AXIS_COL]));
}

/* Lays a step on a single row or column along this axis of the loop. */
static void spread_along(Step *step, Axis along)
{
    Axis axis = long_axis(step);
    for (int i = 0; i < port_count(step); i++) {
        int64_t *strides = port_at(step, i)->strides;
        strides[along] = strides[axis];
        strides[other_axis(along)] = 0;
    }
    step->dense = false;
}

Step *nest_append(Nest *nest, const Step *step, LoopSharing sharing)
{
    Step *copy = &nest->steps[nest->count];
    *copy = *step;
    bool leads = nest->count == 0;
    if (leads) {
        nest->load_count = nest->lane_bits = 0;
        nest->all_values = (Pressure){0};
        nest->is_flat = true;
        nest->holds_rows = false;
    } else if (sharing != SHARES_ELEMENTS) {
        copy->sharing = sharing;
        spread_along(copy, sharing == SHARES_ROWS ? AXIS_ROW : AXIS_COL);
    } else if (can_reshape(copy, nest->lengths)) {
        reshape(copy, nest->lengths);
    } else if (can_reshape_all(nest, copy->lengths)) {
        for (int i = 0; i < nest->count; i++)
            reshape(&nest->steps[i], copy->lengths);
        leads = true;
    }
    for (Axis axis = 0; leads && axis < AXIS_COUNT; axis++)
        nest->lengths[axis] = copy->lengths[axis];
    nest->count++;
    return copy;
}

bool ports_coincide(const Nest *nest, const Port *a, const Port *b)
{
    if (a->kind != b->kind || a->kind == PORT_TABLE ||
        dtype_bytes(a->dtype) != dtype_bytes(b->dtype) || !spots_start_together(&a->spot, &b->spot))
        return false;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        bool is_same = a->strides[axis] == b->strides[axis] &&
                       (a->strides[axis] != DYNAMIC || a->use->value == b->use->value);
        if (!is_same && nest->lengths[axis].bound > 1)
            return false;
    }
    return true;
}

/* An earlier input that loads the same, or NULL. */
static const Port *same_load(const Nest *nest, const Port *port)
{
    for (const Step *step = nest->steps;; step++) {
        for (const Port *other = step->inputs; other < step->inputs + step->input_count; other++) {
            if (other == port)
                return NULL;
            bool both_repeat = !other->strides[AXIS_COL] == !port->strides[AXIS_COL];
            if (other->source == FROM_MEMORY && both_repeat && ports_coincide(nest, other, port))
                return other;
        }
    }
}

static void add_registers(Pressure *sum, const Port *port, int count)
{
    if (port->kind == PORT_BITS)
        sum->masks += count;
    else
        sum->vectors += dtype_bits(port->dtype) == 64 ? 2 * count : count;
}

void nest_link(Nest *nest)
{
    Step *step = &nest->steps[nest->count - 1];
    for (Port *port = step->inputs; port < step->inputs + step->input_count; port++) {
        if (port->source != FROM_MEMORY) {
            step->loads |= nest->steps[port->source].loads;
            nest->holds_rows |= nest->steps[port->source].reduces;
            continue;
        }
        const Port *earlier = same_load(nest, port);
        port->load = earlier ? earlier->load : nest->load_count++;
        step->loads |= UINT64_C(1) << port->load;
        add_registers(&nest->all_values, port, !earlier);
    }
    add_registers(&nest->all_values, &step->output, 1);
    nest->is_flat &= step->dense;
    nest->lane_bits = (int)max_of(nest->lane_bits, step->lane_bits);
    int64_t lanes = REGISTER_BITS / nest->lane_bits;
    int64_t rows = nest->lengths[AXIS_ROW].bound;
    int64_t cols = nest->lengths[AXIS_COL].bound;
    nest->trips = nest->is_flat ? divide_up(rows * cols, lanes) : rows * divide_up(cols, lanes);
}

int nest_held_parts(const Nest *nest)
{
    return nest->holds_rows ? (int)divide_up(nest->lengths[AXIS_COL].bound, REDUCTION_LANES) : 0;
}

/* A value, and the steps from which to which it is in registers. */
typedef struct {
    const Port *port;
    int first, last;
} Stay;

/* One for each step, then one for each load. */
static void find_stays(const Nest *nest, Stay *stays)
{
    for (int i = 0; i < nest->load_count; i++)
        stays[nest->count + i].port = NULL;
    for (int i = 0; i < nest->count; i++) {
        const Step *step = &nest->steps[i];
        stays[i] = (Stay){&step->output, i, i};
        for (const Port *port = step->inputs; port < step->inputs + step->input_count; port++) {
            Stay *stay =
                &stays[port->source == FROM_MEMORY ? nest->count + port->load : port->source];
            if (!stay->port)
                *stay = (Stay){port, i - 1, i};
            stay->last = i;
        }
    }
}

/* While a step runs, its inputs give way to its output one register at a time. A streaming nest
 * keeps the values of a row, which don't change along it, through the whole inner loop. */
Pressure nest_pressure(const Nest *nest, int held_parts)
{
    Stay stays[MAX_NEST_STEPS + MAX_NEST_LOADS];
    Pressure changes[MAX_NEST_STEPS + 2] = {{0}}; /* before each step, and after the last */
    find_stays(nest, stays);
    for (const Stay *stay = stays; stay < stays + nest->count + nest->load_count; stay++) {
        bool varies = stay->port->strides[AXIS_COL] != 0;
        bool throughout = !held_parts && !varies;
        int count = varies && held_parts ? held_parts : 1;
        int64_t end = throughout ? nest->count : max_of(stay->last, stay->first + 1);
        add_registers(&changes[throughout ? 0 : stay->first + 1], stay->port, count);
        add_registers(&changes[end + 1], stay->port, -count);
    }
    Pressure sum = {0};
    Pressure peak = {0};
    for (int at = 0; at <= nest->count; at++) {
        sum = (Pressure){sum.vectors + changes[at].vectors, sum.masks + changes[at].masks};
        peak =
            (Pressure){(int)max_of(peak.vectors, sum.vectors), (int)max_of(peak.masks, sum.masks)};
    }
    return peak;
}

/* Whether each position stores no further on than it loads, so that only what earlier positions
 * have loaded is overwritten. */
static bool store_trails(const Nest *nest, const Port *store, const Port *load)
{
    bool starts_behind =
        spots_start_together(&store->spot, &load->spot) ||
        (store->spot.exact && load->spot.exact && store->spot.start < load->spot.start);
    int64_t store_bytes = dtype_bytes(store->dtype);
    int64_t load_bytes = dtype_bytes(load->dtype);
    if (!starts_behind || load->kind != PORT_ELEMENTS || load->strides[AXIS_COL] != 1 ||
        store_bytes > load_bytes)
        return false;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        bool is_behind = store->strides[axis] != DYNAMIC &&
                         store->strides[axis] * store_bytes <= load->strides[axis] * load_bytes;
        if (!is_behind && nest->lengths[axis].bound > 1)
            return false;
    }
    return true;
}

static StoreOrder order_against(const Nest *nest, const Step *step, const Port *load)
{
    if (load->source != FROM_MEMORY || !spots_overlap(&step->output.spot, &load->spot))
        return ORDER_IMPLIED;
    bool is_one_trip =
        nest->lengths[AXIS_ROW].bound * nest->lengths[AXIS_COL].bound <= REDUCTION_LANES &&
        nest->trips <= 1;
    if (is_one_trip || ports_coincide(nest, &step->output, load))
        return step->loads >> load->load & 1 ? ORDER_IMPLIED : ORDER_BY_BARRIER;
    if (!store_trails(nest, &step->output, load))
        return ORDER_UNKNOWN;
    Axis axis = nest->is_flat ? AXIS_COL : AXIS_ROW;
    int64_t store_step = step->output.strides[axis] * dtype_bytes(step->output.dtype);
    bool halves =
        store_step > 0 && 2 * store_step <= load->strides[axis] * dtype_bytes(load->dtype);
    return halves ? ORDER_BY_HALVES : ORDER_BY_BARRIER;
}

StoreOrder store_order(const Nest *nest, int index)
{
    StoreOrder worst = ORDER_IMPLIED;
    for (const Step *step = nest->steps; step <= nest->steps + index; step++) {
        for (int i = 0; i < step->input_count; i++) {
            StoreOrder order = order_against(nest, &nest->steps[index], &step->inputs[i]);
            worst = order > worst ? order : worst;
        }
    }
    return worst;
}
