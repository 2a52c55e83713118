#include "passes/fuse/grow.h"

#include "base/integer.h"
#include "ir/query.h"

/* Of 32 and 8. The rest is for constants, and for what a step needs inside. */
static const Pressure most_pressure = {.vectors = 18, .masks = 3};

/* Two transfers and two instructions issue in a cycle. It is assumed that an output which a later
 * step takes from its register is not stored too. */
static int64_t nest_cycles(const Nest *nest)
{
    const Target *target = target_for(ARCH_C310);
    int64_t trips = nest->trips;
    int64_t rows = nest->lengths[AXIS_ROW].bound;
    int64_t transfers = 0;
    int64_t arithmetic = 0;
    int loads = 0;
    uint64_t taken = 0;
    for (const Step *step = nest->steps; step < nest->steps + nest->count; step++) {
        for (const Port *port = step->inputs; port < step->inputs + step->input_count; port++) {
            if (port->source != FROM_MEMORY) {
                taken |= UINT64_C(1) << port->source;
            } else if (port->load == loads) {
                transfers += port->strides[AXIS_COL] ? trips : rows;
                loads++;
            }
        }
        arithmetic += op_cycles(target, step->op) * (step->sharing == SHARES_ROWS ? rows : trips) +
                      (step->reduces ? 2 * rows : 0);
    }
    for (int i = 0; i < nest->count; i++)
        if (!(taken >> i & 1))
            transfers += nest->steps[i].output.strides[AXIS_COL] ? trips : rows;
    return divide_up(max_of(transfers, arithmetic), 2);
}

/* An input that an earlier step writes must be exactly that step's output. */
static bool find_source(const Nest *nest, Port *input)
{
    for (int i = nest->count - 2; i >= 0; i--) {
        const Port *output = &nest->steps[i].output;
        if (!spots_overlap(&input->spot, &output->spot))
            continue;
        input->source = i;
        return use_info(input->use)->access == ACCESS_READ && ports_coincide(nest, input, output) &&
               (dtype_bits(input->dtype) < 64 || input->dtype == output->dtype);
    }
    return true;
}

/* A step on one row or column takes no register from a step on all elements. */
static bool find_sources(const Nest *nest, Step *step)
{
    for (Port *input = step->inputs; input < step->inputs + step->input_count; input++) {
        if (!find_source(nest, input))
            return false;
        if (input->source == FROM_MEMORY || step->sharing == SHARES_ELEMENTS)
            continue;
        const Step *source = &nest->steps[input->source];
        if (step->sharing != (source->reduces ? SHARES_ROWS : source->sharing))
            return false;
    }
    return true;
}

static bool is_bearable(Pressure pressure)
{
    return pressure.vectors <= most_pressure.vectors && pressure.masks <= most_pressure.masks;
}

static bool fits_registers(const Nest *nest)
{
    if (!nest->holds_rows)
        return is_bearable(nest->all_values) || is_bearable(nest_pressure(nest, 0));
    return nest->lengths[AXIS_COL].bound <= (int64_t)MAX_ROW_REGISTERS * REDUCTION_LANES &&
           is_bearable(nest_pressure(nest, nest_held_parts(nest)));
}

int64_t cycles_alone(const Step *step)
{
    Step copy;
    Nest alone = {.steps = &copy};
    nest_append(&alone, step, SHARES_ELEMENTS);
    nest_link(&alone);
    return nest_cycles(&alone);
}

bool grow_nest(Nest *nest, const Step *step)
{
    LoopSharing sharing = SHARES_ELEMENTS;
    if (nest->count > 0 &&
        (nest->count == MAX_NEST_STEPS || nest->load_count + MAX_INPUTS > MAX_NEST_LOADS ||
         !nest_accepts(nest, step, &sharing)))
        return false;
    int64_t before = nest->count ? nest->cycles : 0;
    if (!find_sources(nest, nest_append(nest, step, sharing)))
        return false;
    nest_link(nest);
    nest->cycles = nest_cycles(nest);
    if (nest->count == 1)
        return true;

    /* Left out, work on one row or column would send the rows through memory, between two loops. */
    int64_t apart = before + fusion_costs()->memory_barrier;
    if (sharing != SHARES_ELEMENTS &&
        (nest->holds_rows || sharing != nest->steps[nest->count - 2].sharing))
        apart += fusion_costs()->memory_barrier + nest->trips;
    return fits_registers(nest) &&
           (nest->cycles <= apart || nest->cycles <= apart + cycles_alone(step));
}

static bool overwrites_own_input(const Nest *nest, const Step *step)
{
    for (const Port *input = step->inputs; input < step->inputs + step->input_count; input++)
        if (spots_overlap(&input->spot, &step->output.spot) &&
            !ports_coincide(nest, input, &step->output))
            return true;
    return false;
}

/* Values that repeat are computed again and again, or ahead of their turn, and so are not stored.
 * A barrier in every trip is only worth it where the step would have one on its own. */
static bool can_store(const Nest *nest, int index)
{
    const Step *step = &nest->steps[index];
    if (step->sharing == SHARES_COLUMNS || (step->sharing == SHARES_ROWS && !nest->holds_rows))
        return false;
    for (const Step *earlier = nest->steps; earlier < step; earlier++)
        if (earlier->stored && spots_overlap(&earlier->output.spot, &step->output.spot))
            return false;
    StoreOrder order = store_order(nest, index);
    return order == ORDER_IMPLIED ||
           (order != ORDER_UNKNOWN && (nest->trips <= 1 || overwrites_own_input(nest, step)));
}

bool settle_nest(const Traffic *traffic, Nest *nest)
{
    /* Work on one row or column is cheaper in a loop of its own, unless all elements wait for it.
     */
    if (nest->steps[nest->count - 1].sharing != SHARES_ELEMENTS)
        return false;
    for (int i = 0; i < nest->count; i++) {
        /* Nothing reads what the last step leaves, unless from memory; and dropping work that has
         * no use is the business of `simplify`. */
        Step *step = &nest->steps[i];
        step->stored =
            i == nest->count - 1 || step_reads_output(step) || is_read_later(traffic, nest, i);
        if (step->stored && nest->count > 1 && !can_store(nest, i))
            return false;
    }
    return true;
}
