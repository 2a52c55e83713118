/* Finds the slot of each operand where the text gives only their order, and with that the row
 * among overloads. An optional slot is filled if the next operand suits it and can be spared. */
#include "ir/query.h"
#include "syntax/reader.h"

/* Each is tried on all rows before the next. The laxer ones only choose whose error is shown. */
typedef enum { BY_SPACE, BY_KIND, BY_COUNT } Strictness;

typedef struct {
    Pending *items;
    size_t count;
} Operands;

typedef struct {
    OpKind kind;
    Strictness strictness;
    SlotSet all, required, outs, clauses; /* of its row */
} Attempt;

static Attempt attempt_at(OpKind kind, Strictness strictness)
{
    Attempt attempt = {.kind = kind, .strictness = strictness};
    SlotSet bit = 1;
    for (const OperandInfo *info = op_table[kind].operands; info->role; info++, bit <<= 1) {
        attempt.all |= bit;
        attempt.required |= info->flags & (OPERAND_OPTIONAL | OPERAND_VARIADIC) ? 0 : bit;
        attempt.outs |= info->flags & OPERAND_OUT ? bit : 0;
        attempt.clauses |= info->flags & OPERAND_CLAUSE ? bit : 0;
    }
    return attempt;
}

static bool suits(const Attempt *attempt, const OperandInfo *info, const Pending *operand)
{
    TypeKind kind = operand->value ? operand->value->type->kind : TYPE_SCALAR;
    Space space = operand->value ? operand->value->type->space : SPACE_OPEN;
    if (attempt->strictness == BY_COUNT)
        return true;
    return info->kinds >> kind & 1 && (attempt->strictness != BY_SPACE || !info->spaces ||
                                       space == SPACE_OPEN || info->spaces & SPACE_BIT(space));
}

/* Takes the labelled operands' slots out of `slots`, and counts the other operands. */
static bool place_labelled(OpKind kind, SlotSet *slots, Operands operands, size_t *unlabelled)
{
    for (Pending *operand = operands.items; operand < operands.items + operands.count; operand++) {
        if (operand->label == ROLE_NONE) {
            ++*unlabelled;
            continue;
        }
        operand->slot = operand_slot(kind, operand->label);
        if (operand->slot < 0 || !(*slots & SLOT_BIT(operand->slot)))
            return false;
        *slots &= ~SLOT_BIT(operand->slot);
    }
    return true;
}

static bool fit(const Attempt *attempt, SlotSet slots, Operands operands)
{
    const OpInfo *row = &op_table[attempt->kind];
    SlotSet required = attempt->required;
    size_t left = 0;
    if (!place_labelled(attempt->kind, &slots, operands, &left))
        return false;
    Pending *next = operands.items;
    for (int slot = 0; slots; slot++) {
        if (!(slots & SLOT_BIT(slot)))
            continue;
        slots &= ~SLOT_BIT(slot);
        const OperandInfo *info = &row->operands[slot];
        bool is_variadic = info->flags & OPERAND_VARIADIC;
        size_t spared = count_slots(is_variadic ? slots : slots & required);
        size_t taken = 0;
        for (; left > spared && (is_variadic || !taken); taken++, left--) {
            while (next->label != ROLE_NONE)
                next++;
            if (!suits(attempt, info, next))
                break;
            next++->slot = slot;
        }
        if (!taken && required & SLOT_BIT(slot))
            return false;
    }
    return !left;
}

static SlotSet scratch_slot(OpKind kind)
{
    int slot = operand_slot(kind, ROLE_SCRATCH);
    return slot < 0 ? 0 : SLOT_BIT(slot);
}

static bool fit_segments(const Attempt *attempt, SlotSet slots, Operands operands,
                         IntegerArray sizes)
{
    SlotSet segments[MAX_SLOTS];
    if ((size_t)operand_segments(attempt->kind, segments) != sizes.count)
        return false;
    for (size_t i = 0; i < sizes.count; i++) {
        size_t size = (size_t)sizes.items[i];
        if (size > operands.count ||
            !fit(attempt, segments[i] & slots, (Operands){operands.items, size}))
            return false;
        operands = (Operands){operands.items + size, operands.count - size};
    }
    return !operands.count;
}

typedef struct {
    OperandOrder order;
    Operands ins, outs;
    bool no_scratch, is_level1;
} Listing;

/* The slots that the operands outside `outs` may fill. */
static SlotSet input_slots(const Attempt *attempt, const Listing *listing)
{
    const OpInfo *row = &op_table[attempt->kind];
    SlotSet slots = attempt->all & (listing->is_level1 ? level1_slots(row) : ~(SlotSet)0);
    if (listing->order == OPERANDS_DPS)
        slots &= ~attempt->outs;
    /* After a list of tiles, scratch could not be told from one more of them. */
    if (listing->no_scratch || (listing->is_level1 && slots_with(row, OPERAND_VARIADIC, 0)))
        slots &= ~scratch_slot(attempt->kind);
    return slots;
}

static bool fit_row(const Statement *s, Attempt *attempt, const Listing *listing)
{
    const OpInfo *row = &op_table[attempt->kind];
    SlotSet slots = input_slots(attempt, listing);
    /* At level 1, an insertion may go into a new tile. */
    if (listing->is_level1 && row->shape == SHAPE_INSERT)
        attempt->required &= ~attempt->outs;
    if (listing->order == OPERANDS_GENERIC && s->has_segments)
        return fit_segments(attempt, slots, listing->ins, s->segments);
    if (listing->order == OPERANDS_GENERIC)
        return count_slots(slots_with(row, OPERAND_VARIADIC, 0)) < 2 &&
               fit(attempt, slots, listing->ins);
    return fit(attempt, slots & ~attempt->clauses, listing->ins) &&
           fit(attempt, listing->order == OPERANDS_DPS ? attempt->outs : 0, listing->outs);
}

static void list_roles(Text *text, const OpInfo *row, SlotSet slots)
{
    const char *separator = "";
    for (int slot = 0; row->operands[slot].role != ROLE_NONE; slot++) {
        const OperandInfo *info = &row->operands[slot];
        if (!(slots & SLOT_BIT(slot)) || info->flags & OPERAND_CLAUSE)
            continue;
        text_format(text, info->flags & OPERAND_OPTIONAL ? "%s[%s]%s" : "%s%s%s", separator,
                    role_name(info->role), info->flags & OPERAND_VARIADIC ? "..." : "");
        separator = ", ";
    }
}

static bool report_misfit(Parser *p, const Statement *s, OpKind end, const Listing *listing)
{
    Text forms = {.arena = p->arena};
    bool is_dps = listing->order == OPERANDS_DPS;
    for (OpKind kind = s->op->kind; kind < end; kind++) {
        Attempt attempt = attempt_at(kind, BY_COUNT);
        SlotSet outs = is_dps ? attempt.outs : 0;
        text_format(&forms, "%s%s(", forms.length ? " or " : "", is_dps ? "ins" : "");
        list_roles(&forms, &op_table[kind], input_slots(&attempt, listing));
        text_add(&forms, outs ? ") outs(" : "");
        list_roles(&forms, &op_table[kind], outs);
        text_add(&forms, ")");
    }
    const char *given = is_dps ? arena_format(p->arena, "%zu in ins and %zu in outs",
                                              listing->ins.count, listing->outs.count)
                               : arena_format(p->arena, "%zu operand%s", listing->ins.count,
                                              listing->ins.count == 1 ? "" : "s");
    error_at(p->ctx, s->op->location, "%s takes %s, but has %s", op_name(s->op),
             text_string(&forms), given);
    bool needs_sizes = count_slots(slots_with(op_info(s->op), OPERAND_VARIADIC, 0)) > 1;
    return listing->order == OPERANDS_GENERIC && (s->has_segments || needs_sizes) &&
           note_at(p->ctx, s->op->location, "operandSegmentSizes must count each of those");
}

bool fit_operands(Parser *p, Statement *s, OperandOrder order, size_t first_out, bool no_scratch)
{
    Listing listing = {order,
                       {p->operands.items + s->first_operand, first_out - s->first_operand},
                       {p->operands.items + first_out, p->operands.count - first_out},
                       no_scratch,
                       order == OPERANDS_LEVEL1 ||
                           (order == OPERANDS_GENERIC && op_is_level1(s->op))};
    OpKind end = s->op->kind + 1;
    while (end < OP_COUNT && !strcmp(op_table[end].name, op_name(s->op)))
        end++;
    for (Strictness strictness = end - s->op->kind > 1 ? BY_SPACE : BY_KIND; strictness <= BY_COUNT;
         strictness++) {
        for (OpKind kind = s->op->kind; kind < end; kind++) {
            Attempt attempt = attempt_at(kind, strictness);
            if (fit_row(s, &attempt, &listing)) {
                s->op->kind = kind;
                return attach_operands(p, s);
            }
        }
    }
    return report_misfit(p, s, end, &listing);
}
