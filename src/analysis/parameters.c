/* What a kernel does with the buffers that it is given. */
#include "analysis/kernels.h"
#include "analysis/placement.h"
#include "base/integer.h"
#include "ir/query.h"

/* Views say how large a buffer is meant to be. Accesses speak only where it has none. */
typedef struct {
    int64_t viewed, accessed; /* bytes; INT64_MAX if there is no bound */
} Reach;

typedef struct {
    Ranges ranges;
    Placements placements;
    const Kernel *kernel;
    ParameterUse *uses;
    Reach *reaches;
} Survey;

static int64_t end_of(const Place *place, Range elements, const Type *pointer)
{
    Range bytes = range_multiply(elements, range_exactly(dtype_bytes(pointer->dtype)));
    return range_add(place->offset, bytes).high;
}

static void note_view(Survey *survey, uint32_t index, const Place *place, const Op *view)
{
    ParameterUse *use = &survey->uses[index];
    UseSpan sizes = op_uses(view, ROLE_SIZE);
    UseSpan strides = op_uses(view, ROLE_STRIDE);
    Range elements = range_exactly(1);
    for (size_t i = 0; i < sizes.count && i < strides.count && i < MAX_RANK; i++) {
        Range size = range_clamp(range_of(&survey->ranges, sizes.items[i].value), 1, INT64_MAX);
        Range stride = range_clamp(range_of(&survey->ranges, strides.items[i].value), 0, INT64_MAX);
        if (!use->rank)
            use->dims[i] = range_is_exact(size) ? size.low : DYNAMIC;
        elements = range_add(elements, range_multiply(range_add(size, range_exactly(-1)), stride));
    }
    use->rank = use->rank ? use->rank : (int)min_of((int64_t)sizes.count, MAX_RANK);
    Reach *reach = &survey->reaches[index];
    reach->viewed = max_of(reach->viewed, end_of(place, elements, view->results[0]->type));
}

static void note_access(Survey *survey, uint32_t index, const Place *place, const Use *use)
{
    const Op *op = use->user;
    Range elements = range_between(0, INT64_MAX);
    if (op->kind == OP_LOAD_SCALAR || op->kind == OP_STORE_SCALAR)
        elements = range_add(range_of(&survey->ranges, op_get(op, ROLE_OFFSET)), range_exactly(1));
    Reach *reach = &survey->reaches[index];
    reach->accessed = max_of(reach->accessed, end_of(place, elements, use->value->type));
}

static void survey_use(Survey *survey, const Use *use)
{
    Access access = use_access(survey->placements.target, use);
    bool makes_view = use->user->kind == OP_MAKE_VIEW;
    if (use->value->type->space != SPACE_GM || (access == ACCESS_NONE && !makes_view))
        return;
    Places places = places_of(&survey->placements, use->value);
    bool is_untraced = places.unknown;
    for (size_t i = 0; i < places.count; i++) {
        const Place *place = &places.items[i];
        is_untraced |= !place->root;
        if (!place->root || place->root->definer)
            continue;
        uint32_t index = place->root->index;
        survey->uses[index].access |= access;
        if (makes_view)
            note_view(survey, index, place, use->user);
        else
            note_access(survey, index, place, use);
    }
    for (uint32_t i = 0; is_untraced && i < survey->kernel->parameter_count; i++)
        if (survey->kernel->parameters[i]->type->space == SPACE_GM)
            survey->uses[i].access |= access;
}

static void survey_function(Survey *survey, const Op *function, const int64_t *const *known,
                            int64_t blocks)
{
    int64_t most = blocks == DYNAMIC ? INT32_MAX : blocks;
    const Range filled[] = {[FILL_BLOCK_INDEX] = range_between(0, most - 1),
                            [FILL_BLOCK_COUNT] = range_between(blocks == DYNAMIC ? 1 : most, most),
                            [FILL_SUBBLOCK_INDEX] = range_between(0, SUBBLOCK_COUNT - 1)};
    for (uint32_t i = 0; i < function->regions->argument_count; i++) {
        const Value *parameter = function->regions->arguments[i];
        Fill fill = parameter_fill(survey->kernel, i);
        if (known && known[i] && (!fill || *known[i] >= 0))
            assume_range(&survey->ranges, parameter, range_exactly(*known[i]));
        else if (fill)
            assume_range(&survey->ranges, parameter, filled[fill]);
    }
    WALK_OPS (op, function) {
        if (op->kind == OP_BLOCK_INDEX || op->kind == OP_BLOCK_COUNT)
            assume_range(&survey->ranges, op->results[0],
                         filled[op->kind == OP_BLOCK_INDEX ? FILL_BLOCK_INDEX : FILL_BLOCK_COUNT]);
        for (uint32_t i = 0; i < op->operand_count; i++)
            survey_use(survey, &op->operands[i]);
    }
}

ParameterUse *parameter_uses(Context *ctx, Arena *arena, const Kernel *kernel,
                             const int64_t *const *known, int64_t blocks)
{
    Survey survey = {.ranges = {.arena = arena},
                     .kernel = kernel,
                     .uses = NEW_ARRAY(arena, ParameterUse, kernel->parameter_count),
                     .reaches = NEW_ARRAY(arena, Reach, kernel->parameter_count)};
    survey.placements = (Placements){.target = ctx->target, .ranges = &survey.ranges};
    if (kernel->cube)
        survey_function(&survey, kernel->cube, known, blocks);
    if (kernel->vector && kernel->vector != kernel->cube)
        survey_function(&survey, kernel->vector, known, blocks);

    /* An offset that only the width of its type bounds is no bound. */
    const int64_t unbounded = INT32_MAX;
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        Reach reach = survey.reaches[i];
        int64_t bytes = reach.viewed ? reach.viewed : reach.accessed;
        int64_t elements =
            divide_up(bytes, max_of(dtype_bytes(kernel->parameters[i]->type->dtype), 1));
        survey.uses[i].elements = elements < unbounded ? elements : DYNAMIC;
    }
    return survey.uses;
}
