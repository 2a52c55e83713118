/* Writes the call of an intrinsic, by filling the holes of its text in calls.c.
 *
 * Overloads want registers and pointers of exactly one type, whereas PTO lets them differ where
 * only bits move. The casts that this takes are made here. */
#include "emit/c310/parts.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "ir/conversion.h"

enum { MOST_RESULTS = 4, WIDEST_TRANSFER = 32, MOST_PIECES = 32 };

typedef struct {
    Emitter *e;
    const Op *op;
    DType declared, lanes; /* of its main register: in the IR, and in the call */
    const AttributeKey *next_tag;
    const char *results[MOST_RESULTS];
    const Value *epilogue; /* a result to define after the call, as `updated` */
    const char *updated;
} Filler;

static DType unsigned_like(DType dtype)
{
    return dtype_integer(dtype_bits(dtype), true);
}

static const char *register_as(Emitter *e, const char *name, DType declared, DType wanted)
{
    if (declared == wanted || c_vector_type(declared) == c_vector_type(wanted))
        return name;
    return C_JOIN(e, "PTO_AS(", c_vector_type(wanted), ", ", name, ")");
}

static const char *register_text(Filler *f, const char *name, DType dtype, char conversion)
{
    DType wanted = dtype == f->declared ? f->lanes : dtype;
    if (conversion == 'u' || (conversion == 's' && dtype_is_integer(dtype)))
        wanted = dtype_integer(dtype_bits(dtype), conversion == 'u');
    return register_as(f->e, name, dtype, wanted);
}

static const char *scalar_bits(Emitter *e, const Value *scalar)
{
    DType dtype = scalar->type->dtype;
    if (dtype_is_integer(dtype))
        return c_converted(e, scalar, unsigned_like(dtype));
    return c_format(e, "PTO_BITCAST(%s, %s, %s)", c_scalar_type(e, unsigned_like(dtype)),
                    c_scalar_type(e, dtype), c_value(e, scalar));
}

static const char *scalar_text(Filler *f, const Value *scalar, char conversion)
{
    if (!conversion)
        return c_value(f->e, scalar);
    int64_t word;
    if (conversion == 'w' && constant_integer(scalar, &word))
        return c_format(f->e, word >> 16 ? "0x%llXULL" : "%lluULL", (unsigned long long)word);
    if (conversion == 'x' || (conversion == 'e' && f->lanes != f->declared))
        return scalar_bits(f->e, scalar);
    DType dtype = conversion == 'e'   ? f->lanes
                  : conversion == 'h' ? DTYPE_UI16
                  : conversion == 'n' ? DTYPE_I16
                                      : DTYPE_UI64;
    return c_converted(f->e, scalar, dtype);
}

static DType transfer_type(const Op *op)
{
    DType from = dtype_canonical(op_get(op, ROLE_A)->type->dtype);
    if (dtype_in(from, DT_INT8 | DT_INT16 | DT_INT32 | DT_FLOAT | DT(BF16)))
        return from;
    int bits = (int)dtype_bytes(from) * 8;
    return dtype_integer(bits < WIDEST_TRANSFER ? bits : WIDEST_TRANSFER, true);
}

static const char *pointer_text(Filler *f, const Value *pointer, char conversion)
{
    switch (conversion) {
    case 't':
        return c_pointer_as(f->e, pointer, transfer_type(f->op));
    case 'k':
        return c_pointer_as(f->e, pointer, op_get(f->op, ROLE_A)->type->dtype);
    case 'v':
        return c_pointer_as(f->e, pointer, DTYPE_OPEN);
    case 'a':
        return c_address(f->e, pointer);
    default:
        return c_value(f->e, pointer);
    }
}

static const char *operand_text(Filler *f, const Value *value, char conversion)
{
    switch (value->type->kind) {
    case TYPE_VREG:
        return register_text(f, c_value(f->e, value), value->type->dtype, conversion);
    case TYPE_POINTER:
        return pointer_text(f, value, conversion);
    case TYPE_SCALAR:
        return scalar_text(f, value, conversion);
    default:
        return c_value(f->e, value);
    }
}

/* A variable of the emitter's own, for an argument that is passed by reference. */
static const char *temporary(Emitter *e, const char *type, const char *wanted, const char *initial)
{
    const char *name = name_fresh(&e->names, wanted);
    write_variable(&e->out, type, name, initial);
    return name;
}

static const char *result_text(Filler *f, int index, char conversion, const Value *seed)
{
    Emitter *e = f->e;
    const Value *result = f->op->results[index];
    if (!f->results[index] && seed) {
        emit_declare(e, result);
        WRITE(&e->out, c_value(e, result), " = ", c_value(e, seed), ";");
    } else if (!f->results[index]) {
        emit_declare(e, result);
    }
    const char *name = f->results[index] = c_value(e, result);
    return result->type->kind == TYPE_VREG ? register_text(f, name, result->type->dtype, conversion)
                                           : name;
}

static const Value *advanced_pointer(const Op *op)
{
    const Value *last = op->result_count ? op->results[op->result_count - 1] : NULL;
    return last && last->type->kind == TYPE_POINTER ? last : NULL;
}

/* What a load or a store of registers must point to. */
static DType accessed_type(const Filler *f)
{
    const Value *stored = op_get(f->op, ROLE_A);
    DType own = op_get(f->op, ROLE_POINTER)->type->dtype;
    if (f->op->kind == OP_PSTU)
        return stored->type->count == 16 ? DTYPE_UI16 : DTYPE_UI32;
    if (f->op->kind == OP_VGATHER2 && dtype_bytes(own) == 1)
        return dtype_integer(8, !dtype_is_integer(own) || dtype_is_unsigned(f->lanes) ||
                                    dtype_is_float(f->lanes));
    if (f->lanes != DTYPE_OPEN)
        return f->lanes;
    bool is_stream = op_get(f->op, ROLE_HANDLE) || f->op->kind == OP_VLDAS;
    return is_stream ? own : DTYPE_UI32;
}

static const char *pointer_part(Filler *f)
{
    Emitter *e = f->e;
    const Value *pointer = op_get(f->op, ROLE_POINTER);
    DType dtype = accessed_type(f);
    const char *text = c_pointer_as(e, pointer, dtype);
    f->epilogue = advanced_pointer(f->op);
    if (!f->epilogue && f->op->kind != OP_VSTUR)
        return text;
    const char *name = temporary(e, c_pointer_type(e, dtype, SPACE_VEC), "cursor", text);
    f->updated = c_format(e, "(%s)%s", c_type(e, pointer->type), name);
    return name;
}

static const char *elements_part(Filler *f)
{
    int64_t own = dtype_bytes(op_get(f->op, ROLE_POINTER)->type->dtype);
    int64_t accessed = dtype_bytes(accessed_type(f));
    if (own == accessed)
        return c_whole(f->e, op_get(f->op, ROLE_OFFSET));
    const char *offset = c_term(f->e, op_get(f->op, ROLE_OFFSET), BINDS_AS_PRODUCT);
    return own > accessed ? c_format(f->e, "%s * %d", offset, (int)(own / accessed))
                          : c_format(f->e, "%s / %d", offset, (int)(accessed / own));
}

static const char *post_part(Filler *f)
{
    return advanced_pointer(f->op) ? ", POST_UPDATE" : "";
}

static const char *step_part(Filler *f)
{
    return advanced_pointer(f->op) ? c_format(f->e, ", %s", elements_part(f)) : "";
}

static const char *state_part(Filler *f)
{
    return temporary(f->e, "vector_align", "stream", c_operand(f->e, f->op, ROLE_HANDLE));
}

static const char *counter_part(Filler *f)
{
    Emitter *e = f->e;
    if (counts_in_place(f->op))
        return c_operand(e, f->op, ROLE_SIZE);
    const char *size = c_converted(e, op_get(f->op, ROLE_SIZE), DTYPE_UI32);
    const char *name = temporary(e, "uint32_t", "count", size);
    f->epilogue = f->op->results[1];
    f->updated = C_JOIN(e, "(", c_type(e, f->epilogue->type), ")", name);
    return name;
}

/* Bytes are gathered into lanes of 16 bits. */
static const char *gathered_part(Filler *f)
{
    DType dtype = accessed_type(f);
    if (dtype_bytes(dtype) > 1)
        return result_text(f, 0, 0, NULL);
    const char *name = emit_declare(f->e, f->op->results[0]);
    return register_as(f->e, name, f->declared, dtype_integer(16, dtype_is_unsigned(dtype)));
}

/* With lanes of 32 bits the two gathers are the same, and only one has the overload. */
static const char *bc_part(Filler *f)
{
    return dtype_bits(f->lanes) == 32 ? "" : "_bc";
}

static const char *conversion_part(Filler *f)
{
    Text text = {.arena = f->e->phrases};
    for (const char *letter = vcvt_arguments(f->declared, f->op->results[0]->type->dtype); *letter;
         letter++) {
        AttributeKey key = *letter == 'r' ? ATTR_RND : *letter == 's' ? ATTR_SAT : ATTR_PART;
        bool is_first_quarter = *letter == 'q' && !op_attribute(f->op, key);
        text_add_pieces(&text,
                        PIECES(is_first_quarter ? "PART_P0" : c_tag(f->e, f->op, key), ", "));
    }
    return text_string(&text);
}

static const char *position_part(Filler *f)
{
    if (op_get(f->op, ROLE_SCALAR)->type->kind != TYPE_VREG)
        return "";
    return c_format(f->e, "%s, ", c_tag(f->e, f->op, ATTR_POSITION));
}

static const char *recast_part(Filler *f)
{
    return register_as(f->e, c_operand(f->e, f->op, ROLE_A), f->declared,
                       f->op->results[0]->type->dtype);
}

static bool is_upper(const Filler *f)
{
    int64_t half = 0;
    constant_integer(op_get(f->op, ROLE_ARGUMENT), &half);
    return half != 0;
}

static const char *half_part(Filler *f)
{
    return is_upper(f) ? "HIGHER" : "LOWER";
}

static const char *bins_part(Filler *f)
{
    return is_upper(f) ? "Bin_N1" : "Bin_N0";
}

static bool is_streamed_out(const Value *packed)
{
    FOR_EACH_USE (use, packed)
        if (use->user->kind == OP_VSTUR)
            return true;
    return false;
}

static const char *stored_part(Filler *f)
{
    bool is_stored = is_streamed_out(f->op->results[0]);
    FOR_EACH_USE (use, f->op->results[0])
        is_stored |= use->user->kind == OP_VBITCAST && is_streamed_out(use->user->results[0]);
    return is_stored ? "MODE_STORED" : "MODE_NO_STORED";
}

static const char *indices_part(Filler *f)
{
    return c_pointer_as(f->e, op_get(f->op, ROLE_INDEX), DTYPE_UI32);
}

static const char *lists_part(Filler *f)
{
    Emitter *e = f->e;
    const char *lists[4];
    for (int i = 0; i < 4; i++)
        lists[i] = pointer_text(f, op_slot(f->op, 1 + i), 'k');
    const char *name = name_fresh(&e->names, "lists");
    write_line(&e->out, "%s%s[4] = {%s, %s, %s, %s};", c_type(e, op_get(f->op, ROLE_A)->type), name,
               lists[0], lists[1], lists[2], lists[3]);
    return name;
}

static const char *cache_target_part(Filler *f)
{
    if (!op_attribute(f->op, ATTR_CACHE_TARGET))
        return "";
    return c_format(f->e, ", PTO_CACHE_TARGET(%s)", c_tag(f->e, f->op, ATTR_CACHE_TARGET));
}

static const char *filled_part(Filler *f)
{
    return c_pointer_as(f->e, op_get(f->op, ROLE_DST), DTYPE_UI32);
}

/* An integer fills 32 bits, whatever the pointer's type. */
static const char *pattern_part(Filler *f)
{
    const Value *bits = op_get(f->op, ROLE_ARGUMENT);
    if (op_integer(f->op, ATTR_FILL_BITS) == 32)
        return c_converted(f->e, bits, DTYPE_UI32);
    return c_format(f->e, "%s * 0x10001U", c_converted(f->e, bits, DTYPE_UI16));
}

static const char *width_part(Filler *f)
{
    return c_decimal(f->e->phrases, dtype_bits(transfer_type(f->op)));
}

static const char *biased_part(Filler *f)
{
    Emitter *e = f->e;
    const Value *dst = op_get(f->op, ROLE_DST);
    const char *accumulator = c_value(e, dst);
    return c_format(e, "PTO_WITH_BIAS(%s, %s, %s)", c_scalar_type(e, dst->type->dtype), accumulator,
                    c_operand(e, f->op, ROLE_BIAS));
}

static const char *path_part(Filler *f)
{
    Space space = op_get(f->op, ROLE_DST)->type->space;
    return space == SPACE_MAT ? "cbuf" : space_pointer_name(space);
}

static const char *dual_part(Filler *f)
{
    if (op_get(f->op, ROLE_DST)->type->space != SPACE_VEC)
        return "";
    return c_format(f->e, "%d, ", (int)op_integer(f->op, ATTR_FIX_DUAL));
}

/* Ten options of post-processing stand between the two that choose the layout. */
static const char *fixpipe_part(Filler *f)
{
    const Op *op = f->op;
    int64_t layout = op_integer(op, ATTR_FIX_LAYOUT);
    const char *quant = c_tag(f->e, op, ATTR_FIX_QUANT);
    return c_format(f->e, "%d, %d, PTO_QUANT(%s), %d, %s, %s, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, %s",
                    op_attribute(op, ATTR_FIX_CLIP) != NULL, (int)op_integer(op, ATTR_FIX_UNIT),
                    quant, (int)op_integer(op, ATTR_FIX_RELU),
                    c_value(f->e, op->operands[op->operand_count - 1].value),
                    layout == FIXPIPE_TO_ND ? "true" : "false",
                    layout == FIXPIPE_TO_DN ? "true" : "false");
}

static const char *signal_part(Filler *f)
{
    const Value *id = op_get(f->op, ROLE_ID);
    return id ? c_value(f->e, id) : c_tag(f->e, f->op, ATTR_SIGNAL_ID);
}

static const char *reach_part(Filler *f)
{
    return c_tag(f->e, f->op, ATTR_FFTS_MODE);
}

static const char *trap_part(Filler *f)
{
    const Attribute *reason = op_attribute(f->op, ATTR_REASON);
    return reason ? c_format(f->e, "PTO_STOP(%s)", c_string(&f->e->ctx->scratch, reason->string))
                  : "trap()";
}

typedef const char *NamedPart(Filler *f);

/* clang-format off */
#define PART(name) {#name "}", name##_part}
/* clang-format on */
static const struct {
    char name[sizeof "cache_target}"];
    NamedPart *text;
} parts[] = {
    PART(pointer), PART(elements), PART(post),   PART(counter), PART(conversion),
    PART(recast),  PART(position), PART(step),   PART(state),   PART(gathered),
    PART(bc),      PART(half),     PART(bins),   PART(stored),  PART(indices),
    PART(lists),   PART(filled),   PART(width),  PART(biased),  PART(path),
    PART(dual),    PART(fixpipe),  PART(signal), PART(reach),   PART(cache_target),
    PART(pattern), PART(trap),
};

/* Plain text, and the hole after it. */
struct Segment {
    const char *text;
    NamedPart *part;
    char hole; /* its first character; `;` ends a statement, and 0 the last one */
    char conversion;
    bool is_argument;    /* the hole is a whole one, as it is */
    int16_t index, seed; /* no seed: -1 */
};

static NamedPart *read_part(char **at)
{
    size_t i = 0;
    while (**at != *parts[i].name || strncmp(*at, parts[i].name, strlen(parts[i].name)) != 0)
        i++;
    *at += strlen(parts[i].name);
    return parts[i].text;
}

/* Ends the plain text where the hole starts. */
static Segment read_segment(char **at)
{
    size_t length = strcspn(*at, "$%@{;");
    Segment segment = {.text = *at, .hole = (*at)[length], .seed = -1};
    (*at)[length] = '\0';
    *at += length + 1;
    if (segment.hole == '{')
        segment.part = read_part(at);
    if (segment.hole != '$' && segment.hole != '%')
        return segment;
    if (**at >= 'a')
        segment.conversion = *(*at)++;
    segment.index = (int16_t)strtol(*at, at, 10);
    segment.is_argument = !segment.conversion && (**at == ',' || **at == ')') && length &&
                          segment.text[length - 1] != ')';
    if (**at == '=')
        segment.seed = (int16_t)strtol(*at + 1, at, 10);
    return segment;
}

static const Segment *split_call(Arena *arena, const char *text)
{
    Segment segments[MOST_PIECES];
    size_t count = 0;
    char *rest = arena_copy(arena, text, strlen(text));
    do {
        assert(count < MOST_PIECES);
        segments[count] = read_segment(&rest);
    } while (segments[count++].hole);
    return memcpy(TAKE(arena, Segment, count), segments, count * sizeof *segments);
}

static const char *hole_text(Filler *f, const Segment *segment)
{
    switch (segment->hole) {
    case '$': {
        const Value *value = op_slot(f->op, segment->index);
        if (segment->is_argument && value->type->kind != TYPE_VREG)
            return c_whole(f->e, value);
        return operand_text(f, value, segment->conversion);
    }
    case '%':
        return result_text(f, segment->index, segment->conversion,
                           segment->seed < 0 ? NULL : op_slot(f->op, segment->seed));
    case '@':
        return c_tag(f->e, f->op, *f->next_tag++);
    default:
        return segment->part(f);
    }
}

/* Returns the start of the next statement, or NULL. */
static const Segment *fill_statement(Filler *f, const Segment *segment, const Value *defined)
{
    const char *pieces[MOST_PIECES];
    const char **piece = pieces;
    for (; segment->hole && segment->hole != ';'; segment++) {
        assert(piece + 5 <= pieces + MOST_PIECES);
        *piece++ = segment->text;
        *piece++ = hole_text(f, segment);
    }
    piece[0] = segment->text;
    piece[1] = defined ? NULL : ";";
    piece[2] = NULL;
    if (defined)
        emit_define_as(f->e, defined, arena_join(f->e->phrases, pieces));
    else
        write_pieces(&f->e->out, pieces);
    return segment->hole ? segment + 1 : NULL;
}

static DType main_lanes(const Op *op)
{
    const Value *a = op_get(op, ROLE_A);
    const Value *main = a || !op->result_count ? a : op->results[0];
    return main && main->type->kind == TYPE_VREG ? main->type->dtype : DTYPE_OPEN;
}

/* The two-register forms take only lanes of the width that their distribution names. */
static DType passed_lanes(const Op *op, const Call *call, DType declared)
{
    if (op->kind == OP_VLDSX2 || op->kind == OP_VSTSX2) {
        int bits = 8 << op_integer(op, op_info(op)->attributes[0]);
        if (bits != dtype_bits(declared))
            return dtype_integer(bits, true);
    }
    if (!call->lanes || dtype_in(declared, call->lanes))
        return declared;
    return dtype_bits(declared) > WIDEST_TRANSFER ? DTYPE_UI32 : unsigned_like(declared);
}

bool emit_intrinsic(Emitter *e, const Op *op)
{
    const Call *call = call_for(op->kind);
    if (!call)
        return false;
    Filler f = {.e = e, .op = op, .declared = main_lanes(op), .next_tag = op_info(op)->attributes};
    f.lanes = passed_lanes(op, call, f.declared);
    const Segment **split = &((C310 *)e->user)->calls[op->kind];
    bool defines = call->text[0] == '%';
    if (!*split)
        *split = split_call(&e->ctx->scratch, call->text + (defines ? strlen("%0 = ") : 0));
    for (const Segment *next = *split; next;)
        next = fill_statement(&f, next, defines ? op->results[0] : NULL);
    if (f.epilogue && emit_is_needed(e, f.epilogue))
        emit_define_as(e, f.epilogue, f.updated);
    return true;
}
