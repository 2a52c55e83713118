/* From the name of an op to its row, or to the best word on why there is none. */
#include "syntax/reader.h"

/* Other names of ops that mean the same and are written alike. */
static const struct {
    const char *name;
    OpKind kind;
} synonyms[] = {
    {"module", OP_MODULE},
    {"return", OP_RETURN},
    {"call", OP_CALL},
    {"unrealized_conversion_cast", OP_SIGN_CAST},
    {"pto.subset", OP_SUBVIEW},
    {"pto.tfillpad_expand", OP_TFILLPAD},
    {"pto.tfillpad_inplace", OP_TFILLPAD},
    {"pto.tmov.fp", OP_TMOV},
    {"pto.tstore.fp", OP_TSTORE},
    {"pto.tstore_fp", OP_TSTORE},
};

/* The ops that upstream has, and the table does not. `*` stands for any ending. */
static const char unsupported_ops[] =
    "affine.* cf.* llvm.* memref.* tensor.* vector.* scf.index_switch scf.forall "
    "scf.parallel arith.addui_extended arith.mulsi_extended arith.mului_extended "
    "math.absi math.acos* math.asin* math.atan* math.cbrt math.ceil math.copysign math.cos* "
    "math.ctlz math.ctpop math.cttz math.erf math.exp2 math.expm1 math.floor math.fma math.fpowi "
    "math.ipowi math.log10 math.log1p math.powf math.round* math.sin* math.tan* math.trunc "
    /* Tile ops that it has dropped */
    "pto.bind_tile pto.pointer_cast pto.tpack pto.tselc pto.textract_fp pto.tinsert_fp "
    /* Machine ops */
    "pto.ub.* pto.vmi.* pto.copy_matrix_cc_to_* pto.mad_raw pto.mad_bias_raw pto.mad_mx_raw "
    "pto.mad_mx_bias_raw pto.set_store_atomic_cfg pto.strict_vecscope "
    "pto.tensor_view_addr pto.vaddreluconv pto.vcbmax pto.vcbmin pto.vdintlvv2 "
    "pto.vintlvv2 pto.vmulconv pto.vselrv2 "
    /* SIMT */
    "pto.section.simt pto.simt_launch pto.store_vfsimt_info pto.get_tid_* pto.get_block_dim_* "
    "pto.get_grid_dim_* pto.get_block_idx_* pto.get_veccoreid pto.get_lane* pto.get_clock* "
    "pto.vote_* pto.shuffle_* pto.redux_* pto.atomic_* pto.syncthreads pto.threadfence* pto.keep "
    "pto.resume pto.load pto.store pto.ldg pto.stg pto.prmt pto.mulhi pto.mul_i32toi64 pto.sqrt "
    "pto.absf pto.exp pto.log pto.sin pto.cos pto.ceil pto.floor pto.rint pto.round pto.fmin "
    "pto.fmax pto.pow pto.fma pto.convert ";

static bool is_unsupported(const char *name)
{
    for (const char *known = unsupported_ops; *known; known = strchr(known, ' ') + 1) {
        size_t length = strcspn(known, "* ");
        if (!strncmp(name, known, length) && (known[length] == '*' || !name[length]))
            return true;
    }
    return false;
}

/* The names again, packed apart from the rows, so that a search reads few cache lines. */
typedef struct {
#define OP(id, spelling, ...) char of_##id[sizeof(spelling)];
#include "ir/ops.def"
#undef OP
} Spellings;

static const Spellings spellings = {
#define OP(id, spelling, ...) spelling,
#include "ir/ops.def"
#undef OP
};

static const uint16_t name_starts[OP_COUNT] = {
#define OP(id, ...) offsetof(Spellings, of_##id),
#include "ir/ops.def"
#undef OP
};

static const unsigned char name_lengths[OP_COUNT] = {
#define OP(id, spelling, ...) sizeof(spelling) - 1,
#include "ir/ops.def"
#undef OP
};

static const OpInfo *search_op_table(const char *name)
{
    enum { TELLING = 5 }; /* every row's name is longer, and most differ here */
    size_t length = strlen(name);
    const unsigned char *next = name_lengths, *end = name_lengths + OP_COUNT;
    while ((next = memchr(next, (unsigned char)length, (size_t)(end - next)))) {
        ptrdiff_t kind = next++ - name_lengths;
        const char *known = (const char *)&spellings + name_starts[kind];
        if (known[TELLING] == name[TELLING] && !strcmp(known, name))
            return &op_table[kind];
    }
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (!strcmp(synonyms[i].name, name))
            return &op_table[synonyms[i].kind];
    return NULL;
}

/* The ISA's pages write names in capitals, and without `pto.`. */
static const OpInfo *search_loosely(Parser *p, const char *name)
{
    Text lower = {.arena = p->arena};
    text_add(&lower, strchr(name, '.') ? "" : "pto.");
    for (; *name; name++)
        text_add_char(&lower, (char)(*name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name));
    return search_op_table(text_string(&lower));
}

static void report_unknown_op(Parser *p, Token token, const char *name)
{
    if (is_unsupported(name)) {
        unsupported_at(p->ctx, token.start, "the op %s", token_label(p, token));
        return;
    }
    Suggestion suggestion = suggestion_for(name, token.length);
    for (OpKind kind = 0; kind < OP_COUNT; kind++)
        suggestion_consider(&suggestion, op_table[kind].name);
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        suggestion_consider(&suggestion, synonyms[i].name);
    const OpInfo *meant = search_loosely(p, name);
    if (meant)
        suggestion.nearest = meant->name;
    unknown_name(p, token.start, "op", &suggestion);
}

/* The table is searched once for each name in the file, so nothing is built ahead. */
const OpInfo *find_op(Parser *p, Token token)
{
    if (token.kind == TOKEN_STRING)
        token = (Token){TOKEN_WORD, token.start + 1, token.length - 2};
    Slice key = token_slice(p, token);
    const OpInfo *row = meaning_of(&p->ops, key);
    if (row)
        return row;
    const char *name = slice_string(p, key);
    row = search_op_table(name);
    if (row)
        remember_meaning(&p->ops, key, row);
    else
        report_unknown_op(p, token, name);
    return row;
}
