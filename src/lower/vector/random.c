/* `trandom`: Philox-4x32, with one counter in each lane. Counter n gives columns 4n to 4n + 3. */
#include "lower/vector/ops.h"

enum { KEYS = 2, WORDS = 4 };

static Value *seed_word(Scope *s, const Op *op, int index)
{
    return build_cast(&s->outside, op_uses(op, ROLE_VALUES).items[index].value, DTYPE_UI32);
}

/* The counter of the op, a number of four words, plus `steps`. */
static void advance_counter(Scope *s, const Op *op, Value *steps, Value *words[WORDS])
{
    Value *one = reg_constant(s, DTYPE_UI32, 1);
    Value *zero = reg_constant(s, DTYPE_UI32, 0);
    for (int i = 0; i < WORDS; i++) {
        words[i] = reg_binary(s, OP_VADDS, steps, seed_word(s, op, KEYS + i));
        steps = reg_select(s, reg_compare(s, CMP_LT, words[i], steps), one, zero);
    }
}

static void scramble(Scope *s, const Op *op, Value *words[WORDS])
{
    static const double multipliers[KEYS] = {0xD2511F53, 0xCD9E8D57};
    static const double key_steps[KEYS] = {0x9E3779B9, 0xBB67AE85};
    Value *keys[KEYS];
    for (int i = 0; i < KEYS; i++)
        keys[i] = reg_splat(s, seed_word(s, op, i));
    Loop rounds;
    loop_begin(s, &rounds, count_exactly(s, op_integer(op, ATTR_ROUNDS)));
    for (int i = 0; i < WORDS; i++)
        loop_carry(s, &rounds, &words[i]);
    for (int i = 0; i < KEYS; i++)
        loop_carry(s, &rounds, &keys[i]);
    Pair products[KEYS];
    for (size_t i = 0; i < KEYS; i++)
        products[i] =
            reg_pair(s, OP_VMULL, words[2 * i], reg_constant(s, DTYPE_UI32, multipliers[i]));
    for (size_t i = 0; i < KEYS; i++) {
        const Pair *other = &products[1 - i];
        words[2 * i] = reg_binary(s, OP_VXOR,
                                  reg_binary(s, OP_VXOR, other->second, words[2 * i + 1]), keys[i]);
        words[2 * i + 1] = other->first;
        keys[i] = reg_with(s, OP_VADDS, keys[i], key_steps[i]);
    }
    loop_end(s, &rounds);
}

void build_random(Scope *s, const Op *op)
{
    const Value *target = op_get(op, ROLE_DST);
    Window dst = window_by_rows(s, target, DTYPE_UI32);
    Count cols = valid_count(s, target, AXIS_COL);
    Count counters = count_groups(s, cols, WORDS);
    Sweep sweep;
    sweep_begin(s, &sweep, valid_count(s, target, AXIS_ROW), counters);
    Value *words[WORDS];
    Value *first = int32_multiply(s, s->row, int32_of(s, counters.value));
    advance_counter(s, op, reg_unsigned(s, reg_binary(s, OP_VADDS, reg_columns(s), first)), words);
    scramble(s, op, words);
    for (int i = 0; i < WORDS; i++) {
        Window column = window_thinned(s, dst, AXIS_COL, i, WORDS);
        s->active = mask_columns_below(
            s, count_groups(s, count_less(s, cols, build_index(&s->outside, i)), WORDS));
        window_store(s, &column, lanes_in(words[i]));
    }
    sweep_end(s, &sweep);
}
