/* What an op means, read from its row and its operands. */
#ifndef PTOCC_IR_QUERY_H
#define PTOCC_IR_QUERY_H

#include "ir/ir.h"

/* Whether the value is an `arith.constant` of that class, and if so its number. */
bool constant_integer(const Value *value, int64_t *integer);
bool constant_float(const Value *value, double *real);
bool is_constant(const Value *value, int64_t number);

/* A tile op in the form that returns its tiles. Its results stand for the row's output tiles, in
 * order. An output that the op also reads stays an operand, and holds the earlier value. */
bool op_is_level1(const Op *op);

/* The output with this role in either form: the result that stands for it, or the operand. */
Value *op_output(const Op *op, Role role);

/* The operand's entry in `pto.registers`: 0 unless fusion keeps it out of memory. */
int64_t use_register(const Use *use);

/* What the op does to the memory behind this operand on the target. */
Access use_access(const Target *target, const Use *use);

/* These two need inferred spaces. `op_cores` is CORE_NONE for an op that no one core can run. */
Pipe op_pipe(const Op *op);
Cores op_cores(const Op *op);

/* How long a vector op keeps an arithmetic unit, for each register. */
static inline int op_cycles(const Target *target, const Op *op)
{
    int cycles = target->operation_cycles[op_info(op)->operation];
    return cycles ? cycles : 1;
}

/* The pipe that moves data between two spaces; false if there is no such path. */
bool route_pipe(Space from, Space to, DType dtype, Pipe *pipe);

/* Of a SHAPE_ROW_BROADCAST op: ROLE_A or ROLE_B, whichever has one value for each row. */
Role narrow_role(const Op *op);

/* Of an `mgather` or `mscatter`: whether an index names a row, not an element. A scatter without
 * `coalesce` goes by elements if its indices have the valid columns of its data, and several. */
bool indexes_rows(const Op *op);

/* Of how many neighbours the op's `maskPattern` takes one, which one, and along which axis. */
int64_t pattern_period(const Op *op);
int64_t pattern_first(const Op *op);
Axis pattern_axis(const Op *op);

/* Of a `tcvt`: its mode with the synonyms resolved, so never ROUND_NONE or ROUND_CAST_RINT; and
 * whether it clamps to the range of its result. */
RoundMode conversion_rounding(const Op *op);
bool conversion_saturates(const Op *op);

/* The operand that gave an allocation or a subview its valid extent, or NULL. */
Value *given_extent(const Value *tile, Axis axis);

/* Messages: query_labels.c */

/* `%name`, or a description of a value without one, for messages. */
const char *value_label(Context *ctx, const Value *value);

/* The same as the text spells it at this use: a value may since have taken over a buffer. */
const char *use_label(Context *ctx, const Use *use);

/* After an error about an op: a note at each call through which it was inlined. Returns false. */
bool note_calls(Context *ctx, const Op *op);

/* Control flow and functions: query_flow.c */

/* NULL for a region that has none. */
Op *region_terminator(const Region *region);

/* The values that control flow passes: ROLE_VALUES of the op, or of the region's terminator. */
UseSpan op_passed(const Op *op);
UseSpan region_yielded(const Region *region);

/* The uses whose values may arrive in a result or an argument of a region op. Returns how many:
 * none for an induction variable, a parameter or the result of a plain op. */
int value_sources(const Value *value, Use *sources[2]);

/* The inverse: the results and arguments in which the value of this use may arrive. */
int use_targets(const Use *use, Value *targets[2]);

/* The values that an op defines: the arguments of its regions, then its results; NULL at the end.
 */
Value *defined_value(const Op *op, uint32_t index);
/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declarator. */
#define FOR_EACH_DEFINED(value, op)                  \
    for (Value *value = defined_value(op, 0); value; \
         value = defined_value(op, defined_position(op, value) + 1))
/* NOLINTEND(bugprone-macro-parentheses) */
uint32_t defined_position(const Op *op, const Value *value);

/* The op that defines the value, or that owns its region. */
Op *owner_of(const Value *value);

/* The loop whose induction variable this is, or NULL. */
Op *induction_loop(const Value *value);

/* The walk covers nested modules, and skips declarations. */
const char *function_name(const Op *function);
Op *next_function(const Op *module, const Op *after); /* NULL: the first */
#define FOR_EACH_FUNCTION(function, module)                    \
    for (Op *function = next_function(module, NULL); function; \
         function = next_function(module, function))

/* An attribute of this op or of the nearest op around it that has one. */
const Attribute *inherited_attribute(const Op *op, AttributeKey key);

#endif
