/* The parser's state, and what its files offer one another.
 *
 * A `read_` function returns false or NULL after it has reported an error, and leaves the lexer
 * wherever that was. The one silent failure is the use of a name whose definition had an error. */
#ifndef PTOCC_SYNTAX_READER_H
#define PTOCC_SYNTAX_READER_H

#include <string.h>

#include "base/suggest.h"
#include "syntax/format.h"
#include "syntax/lexer.h"

typedef struct {
    const char *text;
    size_t length;
} Slice;

typedef ARRAY(const Type *) TypeArray;
typedef ARRAY(int64_t) IntegerArray;

/* How the text last wrote the type of a value. */
typedef struct {
    const Type *type; /* NULL: it has not */
    Location start;
    uint32_t length;
} Spelling;

/* The latest definition of a name. It outlasts its scope, so that a message can point at it. */
typedef struct {
    Token name;
    uint32_t count;
    Value *first; /* NULL: its statement had an error */
    Spelling spelling;
    bool is_visible;
} Binding;

/* An operand that has been read, but is not part of its op yet. */
typedef struct {
    Token token;
    Value *value;        /* NULL for a literal */
    Binding *binding;    /* the same */
    const Type *written; /* or NULL */
    Role label;          /* where a keyword gives its role */
    int slot;
} Pending;

/* `%name` or `%name:count` before the `=`. */
typedef struct {
    Token token;
    uint32_t count;
} ResultName;

typedef struct {
    Context *ctx;
    Arena *arena; /* for all that lasts only while parsing */
    Lexer lexer;
    Formats formats;

    Interner ops, types, type_aliases, attribute_aliases; /* see `meaning_of` */
    Interner values;                                      /* each with its Binding */
    ARRAY(Binding *) visible;

    /* Stacks, as statements nest. */
    ARRAY(Pending) operands;
    ARRAY(ResultName) names;
    int module_depth, region_depth, type_depth;

    Location function_start;
    size_t failures; /* statements with an error, reported or not */
    bool stopped;    /* recovery would be of no use */
    bool target_is_fixed;
    const Target *left_tiles_target; /* what the first `left` tile was read for */
} Parser;

/* The op that is being read. */
typedef struct {
    Op *op;
    Region *region;       /* where it will stand */
    size_t first_operand; /* in the parser's stack */
    size_t first_untyped; /* where `#*` goes on */
    uint32_t named;       /* how many results have names */
    size_t earlier_failures;
    const Type *last_type;
    bool has_segments, has_function_type, has_body;
    IntegerArray segments;
    TypeArray parameters; /* of a `function_type` */
    TypeArray stated;     /* of `pto.stated_types` */
} Statement;

/* What was remembered for this text, or NULL. */
static inline const void *meaning_of(const Interner *table, Slice text)
{
    const void *const *meaning = find_note(table, text.text, text.length);
    return meaning ? *meaning : NULL;
}

static inline void remember_meaning(Interner *table, Slice text, const void *meaning)
{
    *(const void **)note_for(table, text.text, text.length) = meaning;
}

/* Tokens: reader.c */

static inline Location here(const Parser *p)
{
    return p->lexer.token.start;
}

static inline const char *token_text(const Parser *p, Token token)
{
    return p->lexer.text + token.start;
}

static inline Slice token_slice(const Parser *p, Token token)
{
    return (Slice){token_text(p, token), token.length};
}

static inline bool token_is(const Parser *p, Token token, const char *text)
{
    return token.length && *token_text(p, token) == *text && token.length == strlen(text) &&
           !memcmp(token_text(p, token), text, token.length);
}

static inline bool at(const Parser *p, int kind)
{
    return p->lexer.token.kind == kind;
}

static inline bool at_word(const Parser *p, const char *word)
{
    return at(p, TOKEN_WORD) && token_is(p, p->lexer.token, word);
}

static inline Token advance(Parser *p)
{
    Token token = p->lexer.token;
    lexer_advance(&p->lexer);
    return token;
}

static inline bool accept(Parser *p, int kind)
{
    return at(p, kind) && (advance(p), true);
}

static inline bool accept_word(Parser *p, const char *word)
{
    return at_word(p, word) && (advance(p), true);
}

Token peek(const Parser *p);
bool expected_token(Parser *p, int kind);

static inline bool expect(Parser *p, int kind)
{
    return accept(p, kind) || expected_token(p, kind);
}

bool expect_word(Parser *p, const char *word);

/* "expected WHAT, but found ..." */
bool expected(Parser *p, const char *what);

/* "unknown WHAT 'word'", and the nearest name if there is one. */
bool unknown_name(Parser *p, Location location, const char *what, const Suggestion *suggestion);

/* The token for a message: shortened, and with nothing in it that a terminal would act on. */
const char *token_label(Parser *p, Token token);

/* A copy that ends with a zero byte. */
const char *slice_string(Parser *p, Slice slice);

/* A word, string or symbol as an interned name. */
const char *read_name(Parser *p);
bool read_integer(Parser *p, int64_t *integer);

/* A number, `true` or `false`, as a constant of this type. Sets kind, dtype and integer. */
bool literal_value(Parser *p, Token literal, DType dtype, Attribute *constant);
bool expected_number(Parser *p, const char *what);
bool is_literal(const Parser *p, Token token);

static inline bool at_literal(const Parser *p)
{
    return is_literal(p, p->lexer.token);
}

/* Passes over the bracket at hand and all up to its partner. */
bool skip_brackets(Parser *p);
bool skip_location(Parser *p);

/* Types: read_type.c. `likely` says what a type without its name, like <8xf32>, may be. */
const Type *read_type(Parser *p, KindSet likely);
bool read_type_list(Parser *p, TypeArray *types); /* `(T, T)`, `()` or `T` */

/* Attributes: read_attribute.c */
bool read_attribute(Parser *p, Op *op, AttributeKey key); /* its value only */
bool at_attribute(Parser *p, AttributeKey key);
bool read_attribute_alias(Parser *p);
bool read_attribute_value(Parser *p, Attribute *attribute, bool in_dictionary);
bool add_attribute(Parser *p, Op *op, const Attribute *attribute);
bool read_integers(Parser *p, IntegerArray *integers);
bool read_integers_until(Parser *p, int closing, IntegerArray *integers);
bool read_optional_type(Parser *p, const Type **type); /* after a colon */

/* Dictionaries: read_dictionary.c. A key is ATTR_OTHER if the op has none of that name. */
bool read_optional_dictionary(Parser *p, Statement *s);
AttributeKey find_key(const Op *op, const char *name, Suggestion *suggestion /* or NULL */);

/* The value of an `arith.constant`, and its type: read_constant.c */
const Type *read_constant(Parser *p, Op *op);

/* Values: read_operand.c */
bool define_values(Parser *p, Token name, Value *first, uint32_t count); /* NULL: after an error */
void close_scope(Parser *p, size_t visible_count);
bool read_operand(Parser *p, Statement *s, int slot);
bool read_operand_type(Parser *p, Statement *s, size_t index);
bool read_pending_types(Parser *p, Statement *s);
bool read_results(Parser *p, Statement *s);
bool read_signature(Parser *p, Statement *s);

/* Hands the pending operands, which have their slots, to the op. */
bool attach_operands(Parser *p, Statement *s);

/* The first row of that name, which may be quoted: op_names.c */
const OpInfo *find_op(Parser *p, Token token);

/* Finds the row and the slots: fit.c. The operands from `first_out` on stood in `outs`. */
typedef enum { OPERANDS_DPS, OPERANDS_LEVEL1, OPERANDS_GENERIC } OperandOrder;
bool fit_operands(Parser *p, Statement *s, OperandOrder order, size_t first_out, bool no_scratch);

/* What follows an op's name: read_format.c, read_tile_op.c, read_control.c */
bool read_formatted_op(Parser *p, Statement *s);
bool read_tile_op(Parser *p, Statement *s);
bool read_custom_op(Parser *p, Statement *s);
bool read_generic_op(Parser *p, Statement *s);

/* Regions: parser.c. A region's arguments are in scope already, or stand in its label. */
bool read_region(Parser *p, Region *region);
bool read_argument(Parser *p, Region *region);
bool choose_target(Parser *p, Op *module);

/* Structure: structure.c */
bool check_placement(Parser *p, const Statement *s);
bool check_structure(Parser *p, Statement *s);
bool check_symbols(Parser *p, const Op *module);

#endif
