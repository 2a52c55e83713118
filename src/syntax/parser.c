/* The outline of the parser: the file, regions and statements, and recovery after an error. */
#include "syntax/parser.h"

#include "base/limits.h"
#include "syntax/reader.h"

/* names = [name [`:` count] (`,` name [`:` count])* `=`] */
static bool read_result_names(Parser *p, Statement *s)
{
    if (!at(p, TOKEN_VALUE))
        return true;
    do {
        if (!at(p, TOKEN_VALUE))
            return expected(p, "a name like %x");
        ARRAY_PUSH(p->arena, &p->names, (ResultName){advance(p), 1});
        int64_t count = 1;
        if (accept(p, ':') && !read_integer(p, &count))
            return false;
        if (count < 1 || count > MAX_OPERANDS - s->named)
            return error_at(p->ctx, ARRAY_LAST(&p->names).token.start,
                            "a statement names 1 to %d results", MAX_OPERANDS);
        s->named += ARRAY_LAST(&p->names).count = (uint32_t)count;
    } while (accept(p, ','));
    return expect(p, '=');
}

static bool read_op(Parser *p, Statement *s)
{
    if (at(p, '/') || (at(p, TOKEN_INVALID) && token_is(p, p->lexer.token, "#")))
        return error_at(p->ctx, here(p), "a comment starts with // and ends with its line");
    if (!at(p, TOKEN_WORD) && !at(p, TOKEN_STRING))
        return expected(p, "an op");
    Token name = advance(p);
    const OpInfo *row = find_op(p, name);
    if (!row)
        return false;
    s->op = op_create(p->ctx, (OpKind)(row - op_table), name.start);
    if (s->op->kind == OP_FUNC)
        p->function_start = name.start;
    return check_placement(p, s) &&
           (name.kind == TOKEN_STRING ? read_generic_op(p, s) : read_custom_op(p, s)) &&
           skip_location(p) && check_structure(p, s);
}

/* Line breaks mean nothing, so a statement is known by how it starts. */
static bool at_statement(const Parser *p)
{
    Lexer ahead = p->lexer;
    if (at(p, TOKEN_VALUE)) {
        for (int i = 0; i < MAX_SLOTS && ahead.token.kind != '='; i++) {
            int kind = ahead.token.kind;
            if (kind != TOKEN_VALUE && kind != ',' && kind != ':' && kind != TOKEN_INTEGER)
                return false;
            lexer_advance(&ahead);
            if (kind != ',' && ahead.token.kind == TOKEN_VALUE)
                return false;
        }
        lexer_advance(&ahead);
        return ahead.token.kind == TOKEN_WORD || ahead.token.kind == TOKEN_STRING;
    }
    Token token = ahead.token;
    bool is_dotted = memchr(token_text(p, token), '.', token.length) != NULL;
    if (at(p, TOKEN_STRING))
        return is_dotted && lexer_precedes(&p->lexer, '(');
    return at(p, TOKEN_WORD) && (is_dotted || token_is(p, peek(p), "ins") || at_word(p, "return") ||
                                 at_word(p, "call") || at_word(p, "module"));
}

/* Skips the statement that starts at `start`, with its regions, at least up to where reading
 * stopped. */
static void recover(Parser *p, Location start)
{
    Location reached = here(p);
    size_t depth = 0;
    int previous = '=';
    for (lexer_seek(&p->lexer, start); !at(p, TOKEN_END); previous = advance(p).kind) {
        if (!depth && here(p) > start && at(p, '}'))
            return;
        if (!depth && here(p) >= reached && previous != '=' && at_statement(p))
            return;
        depth += at(p, '{');
        depth -= depth && at(p, '}');
    }
}

static void read_statement(Parser *p, Region *region)
{
    Location start = here(p);
    size_t first_name = p->names.count;
    size_t visible = p->visible.count;
    Statement s = {.region = region,
                   .first_operand = p->operands.count,
                   .first_untyped = p->operands.count,
                   .earlier_failures = p->failures};
    bool is_valid = read_result_names(p, &s);
    size_t end_name = p->names.count;
    is_valid = is_valid && read_op(p, &s);
    close_scope(p, visible);
    if (is_valid)
        op_insert(s.op, region, NULL);
    else if (!p->stopped)
        recover(p, start);
    bool are_defined = true;
    for (size_t i = first_name, result = 0; i < end_name; result += p->names.items[i++].count)
        are_defined &=
            define_values(p, p->names.items[i].token, is_valid ? s.op->results[result] : NULL,
                          p->names.items[i].count);
    p->failures += !is_valid || !are_defined;
    p->stopped |= too_many_errors(p->ctx);
    p->names.count = first_name;
    p->operands.count = s.first_operand;
}

/* argument = [name `:`] type [dictionary] [location] */
bool read_argument(Parser *p, Region *region)
{
    Token name = p->lexer.token;
    if (accept(p, TOKEN_VALUE) && !expect(p, ':'))
        return false;
    const Type *type = read_type(p, 0);
    if (!type)
        return false;
    Value *argument = region_add_argument(p->ctx, region, type);
    argument->location = name.start;
    return (name.kind != TOKEN_VALUE || define_values(p, name, argument, 1)) &&
           (!at(p, '{') || skip_brackets(p)) && skip_location(p);
}

/* label = `^` name [`(` arguments `)`] `:` */
static bool read_label(Parser *p, Region *region)
{
    if (region->argument_count)
        return error_at(p->ctx, here(p),
                        "this region has its arguments already, so it has no label");
    advance(p);
    if (accept(p, '('))
        while (!accept(p, ')'))
            if ((region->argument_count && !expect(p, ',')) || !read_argument(p, region))
                return false;
    return expect(p, ':');
}

static bool read_statements(Parser *p, Region *region, Location opening)
{
    if (at(p, TOKEN_LABEL) && !read_label(p, region))
        return false;
    while (!p->stopped && !accept(p, '}')) {
        if (at(p, TOKEN_LABEL))
            return !p->failures && unsupported_at(p->ctx, here(p), "a region of several blocks");
        if (at(p, TOKEN_END)) {
            /* After another error, recovery may have taken the brace. */
            if (!p->failures && !expect(p, '}'))
                note_at(p->ctx, opening, "the region starts here");
            p->stopped = true;
        } else {
            read_statement(p, region);
        }
    }
    return !p->stopped;
}

bool read_region(Parser *p, Region *region)
{
    Location opening = here(p);
    bool is_module = region->owner->kind == OP_MODULE;
    int *depth = is_module ? &p->module_depth : &p->region_depth;
    int limit = is_module ? MAX_MODULE_DEPTH : MAX_REGION_DEPTH;
    if (!expect(p, '{'))
        return false;
    if (*depth == limit) {
        p->stopped = true;
        return error_at(p->ctx, opening, "%s nest more than %d deep",
                        is_module ? "modules" : "regions", limit);
    }
    size_t visible = p->visible.count;
    ++*depth;
    bool is_valid = read_statements(p, region, opening);
    --*depth;
    close_scope(p, visible);
    return is_valid;
}

/* alias = `!` name `=` type */
static bool read_type_alias(Parser *p)
{
    Token name = advance(p);
    Slice key = token_slice(p, name);
    const Type *type = expect(p, '=') ? read_type(p, 0) : NULL;
    if (!type)
        return false;
    if (meaning_of(&p->type_aliases, key) || memchr(key.text, '.', key.length))
        return error_at(p->ctx, name.start, "an alias needs a new name without a dot");
    remember_meaning(&p->type_aliases, key, type);
    return true;
}

/* The first module that names a target sets it. The printed text then names the target in use,
 * also where an option chose it. */
bool choose_target(Parser *p, Op *module)
{
    Context *ctx = p->ctx;
    const Attribute *arch = op_attribute(module, ATTR_TARGET_ARCH);
    const Attribute *named = arch ? arch : op_attribute(module, ATTR_DEVICE_SPEC);
    const Target *target = named ? target_named(named->string) : NULL;
    if (arch && !target && !ctx->target_is_forced)
        return error_at(ctx, arch->location, "unknown target; there are a5, a3 and a2");
    if (target && !ctx->target_is_forced && !p->target_is_fixed)
        ctx->target = target;
    p->target_is_fixed |= target != NULL;
    if (!named || target == ctx->target || (!arch && !target))
        return true;
    if (!ctx->target_is_forced)
        return error_at(ctx, named->location, "this module is for %s, but another is for %s",
                        target->name, ctx->target->name);
    op_set_string(ctx, module, ATTR_TARGET_ARCH, ctx->target->name);
    return true;
}

/* file = (alias | module | function)*. What is not one module gets one around it. */
static Op *read_file(Parser *p)
{
    Op *root = op_create(p->ctx, OP_MODULE, 0);
    while (!p->stopped && !at(p, TOKEN_END)) {
        if (p->failures && accept(p, '}'))
            continue;
        if (!at(p, TOKEN_HASH) && !at(p, TOKEN_BANG)) {
            read_statement(p, root->regions);
        } else if (at(p, TOKEN_HASH) ? !read_attribute_alias(p) : !read_type_alias(p)) {
            return NULL; /* each use of the alias would be another error */
        }
    }
    if (p->failures || !check_symbols(p, root))
        return NULL;
    Op *first = root->regions->first;
    if (first && !first->next && first->kind == OP_MODULE) {
        root = first;
        root->parent = NULL;
    }
    if (!p->target_is_fixed && p->ctx->target->arch != ARCH_C310)
        op_set_string(p->ctx, root, ATTR_TARGET_ARCH, p->ctx->target->name);
    return root;
}

static bool check_encoding(Context *ctx)
{
    const unsigned char *bytes = (const unsigned char *)ctx->source.text;
    if (ctx->source.length < 4)
        return true;
    bool has_mark =
        (bytes[0] == 0xFF && bytes[1] == 0xFE) || (bytes[0] == 0xFE && bytes[1] == 0xFF);
    bool alternates = !bytes[0] == !bytes[2] && !bytes[1] == !bytes[3] && !bytes[0] != !bytes[1];
    return !(has_mark || alternates) || error_at(ctx, 0, "the input is UTF-16; save it as UTF-8");
}

static Op *parse_once(Context *ctx, const Target **left_tiles_target)
{
    Parser *p = NEW(&ctx->scratch, Parser);
    p->ctx = ctx;
    p->arena = p->formats.arena = &ctx->scratch;
    p->ops = p->types = p->type_aliases = p->attribute_aliases =
        (Interner){p->arena, .note_size = sizeof(void *)};
    p->values = (Interner){p->arena, .note_size = sizeof(Binding)};
    p->lexer = lexer_for(&ctx->source);
    ARRAY_RESERVE(p->arena, &p->operands, (size_t)MAX_SLOTS);
    Op *module = read_file(p);
    *left_tiles_target = p->left_tiles_target;
    return module;
}

Op *parse_module(Context *ctx)
{
    const Target *assumed = NULL;
    Op *module = check_encoding(ctx) ? parse_once(ctx, &assumed) : NULL;
    /* An alias, or the generic form, may put a left tile before the target that gives its layout.
     */
    return module && assumed && assumed != ctx->target ? parse_once(ctx, &assumed) : module;
}
