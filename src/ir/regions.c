#include "ir/regions.h"

#include "ir/query.h"

void replace_by_region(Op *op, Region *region)
{
    UseSpan yielded = region_yielded(region);
    for (size_t i = 0; i < yielded.count; i++)
        value_replace_uses(op->results[i], yielded.items[i].value);
    const Op *terminator = region_terminator(region);
    while (region->first != terminator)
        op_move(region->first, op->parent, op);
    op_erase(op);
}

void remove_passed_value(Value *value)
{
    Use *sources[2];
    Value *targets[2];
    int source_count = value_sources(value, sources);
    int target_count = use_targets(sources[0], targets);
    for (int i = 0; i < source_count; i++)
        op_remove_operand(sources[i]);
    for (int i = 0; i < target_count; i++) {
        if (targets[i]->definer)
            op_remove_result(targets[i]->definer, targets[i]->index);
        else
            region_remove_argument(targets[i]->region, targets[i]->index);
    }
}
