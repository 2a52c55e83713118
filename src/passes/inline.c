/* Inlining: replaces every call by a copy of its callee, and drops the helpers.
 *
 * Runs before inference, so that each call of a helper with open types is inferred on its own. A
 * type that the boundary states, and that is not yet known to hold, stays behind as an
 * `scf.execute_region` that only yields; `infer` checks and removes it. Sizes and depths are
 * measured before anything is copied, so a refusal is quick. */
#include "base/integer.h"
#include "base/limits.h"
#include "ir/builder.h"
#include "ir/query.h"
#include "passes/passes.h"
#include "syntax/printer.h"
#include "syntax/type_names.h"

typedef struct Function {
    Op *op;
    struct Function *namesake; /* the next of that name, in another module */
    enum { UNMEASURED, MEASURING, MEASURED, EXPANDED } state;
    int64_t size, region_depth, call_depth; /* with all calls inlined */
    const Op *inlined_in;                   /* the function that last got a copy */
    bool is_kept;
} Function;

typedef struct {
    Context *ctx;
    Map by_name;
    ARRAY(Function *) functions;
    ARRAY(Function *) callees_first;
    bool has_wrong_kinds; /* a helper returned another kind of value than it declares */
} Inliner;

static bool has_body(const Function *function)
{
    return function->op->regions->first != NULL;
}

static bool is_private(const Op *function)
{
    return op_integer(function, ATTR_VISIBILITY) == VISIBLE_PRIVATE;
}

static void collect_functions(Inliner *inliner, Op *module)
{
    FOR_EACH_OP (op, module->regions) {
        if (op->kind == OP_MODULE)
            collect_functions(inliner, op);
        if (op->kind != OP_FUNC)
            continue;
        Function *function = NEW(&inliner->ctx->scratch, Function);
        function->op = op;
        function->namesake = map_get(&inliner->by_name, function_name(op));
        map_put(&inliner->by_name, function_name(op), function);
        ARRAY_PUSH(&inliner->ctx->scratch, &inliner->functions, function);
    }
}

/* The definition in the nearest module around the call, or else a public one of another module.
 * `rival` is a second one of those. */
static Function *find_callee(const Inliner *inliner, const Op *call, Function **rival)
{
    Function *first = map_get(&inliner->by_name, op_string(call, ATTR_CALLEE));
    *rival = NULL;
    for (const Op *outer = op_parent(call); outer; outer = op_parent(outer))
        for (Function *function = first; function; function = function->namesake)
            if (has_body(function) && op_parent(function->op) == outer)
                return function;
    Function *found = NULL;
    for (Function *function = first; function; function = function->namesake) {
        if (has_body(function) && !is_private(function->op)) {
            *rival = found;
            found = function;
        }
    }
    return found;
}

static bool report_missing(const Inliner *inliner, const Op *call)
{
    Context *ctx = inliner->ctx;
    const char *name = op_string(call, ATTR_CALLEE);
    const Function *namesake = map_get(&inliner->by_name, name);
    if (!namesake)
        return error_at(ctx, call->location, "there is no function @%s", name);
    for (const Function *function = namesake; function; function = function->namesake) {
        if (has_body(function)) {
            error_at(ctx, call->location, "@%s is private to another module", name);
            return note_at(ctx, function->op->location, "it is defined here");
        }
    }
    error_at(ctx, call->location, "@%s has no body in this file, and calls are inlined", name);
    return note_at(ctx, namesake->op->location, "it is declared here");
}

static bool check_count(Context *ctx, const Op *call, const Op *callee, const char *what,
                        size_t declared, size_t given)
{
    if (declared == given)
        return true;
    error_at(ctx, call->location, "@%s has %zu %s%s, but this call has %zu", function_name(callee),
             declared, what, declared == 1 ? "" : "s", given);
    return note_at(ctx, callee->location, "it is defined here");
}

static bool are_of_one_kind(const Type *a, const Type *b)
{
    return a->kind == b->kind || (type_is_tile(a) && type_is_tile(b));
}

static bool check_type(Context *ctx, const Op *callee, const Value *declared, const Type *given,
                       Location location)
{
    const Type *wanted = declared->type;
    if (wanted == given ||
        (are_of_one_kind(wanted, given) && (type_is_open(wanted) || type_is_open(given))))
        return true;
    error_at(ctx, location, "@%s %s %s, not %s", function_name(callee),
             declared->definer ? "returns" : "takes", type_text(ctx, wanted),
             type_text(ctx, given));
    return note_at(ctx, declared->location, "it is declared here");
}

static bool check_signature(Context *ctx, const Op *call, const Op *callee)
{
    const Region *body = callee->regions;
    if (!check_count(ctx, call, callee, "parameter", body->argument_count, call->operand_count) ||
        !check_count(ctx, call, callee, "result", callee->result_count, call->result_count))
        return false;
    bool ok = true;
    for (uint32_t i = 0; i < call->operand_count; i++)
        ok &= check_type(ctx, callee, body->arguments[i], call->operands[i].value->type,
                         call->operands[i].location);
    for (uint32_t i = 0; i < call->result_count; i++)
        ok &= check_type(ctx, callee, callee->results[i], call->results[i]->type, call->location);
    return ok;
}

static int64_t depth_of(const Op *op, const Op *within)
{
    int64_t depth = 0;
    for (; op != within; op = op_parent(op))
        depth++;
    return depth;
}

static bool measure(Inliner *inliner, Function *function, int callers);

static bool measure_call(Inliner *inliner, Function *caller, const Op *call, int callers)
{
    Context *ctx = inliner->ctx;
    const char *name = op_string(call, ATTR_CALLEE);
    Function *rival;
    Function *callee = find_callee(inliner, call, &rival);
    if (!callee)
        return report_missing(inliner, call);
    if (rival) {
        error_at(ctx, call->location, "two other modules define @%s", name);
        note_at(ctx, callee->op->location, "one is here");
        return note_at(ctx, rival->op->location, "and one is here");
    }
    if (!check_signature(ctx, call, callee->op))
        return false;
    if (callee->state == MEASURING) {
        error_at(ctx, call->location, "this call of @%s is recursive", name);
        return note_at(ctx, callee->op->location, "calls are inlined; write a loop instead");
    }
    if (callers < MAX_CALL_DEPTH && !measure(inliner, callee, callers + 1))
        return false;
    if (callers + callee->call_depth >= MAX_CALL_DEPTH)
        return error_at(ctx, call->location, "calls nest more than %d deep", MAX_CALL_DEPTH);
    caller->size += callee->size;
    caller->call_depth = max_of(caller->call_depth, callee->call_depth + 1);
    caller->region_depth =
        max_of(caller->region_depth, depth_of(call, caller->op) + callee->region_depth);
    if (caller->size > MAX_INLINED_OPS)
        return error_at(ctx, call->location, "inlining @%s makes more than %d ops", name,
                        MAX_INLINED_OPS);
    if (depth_of(op_parent(caller->op), NULL) + caller->region_depth >= MAX_REGION_DEPTH)
        return error_at(ctx, call->location, "inlining @%s nests regions more than %d deep", name,
                        MAX_REGION_DEPTH);
    return true;
}

static bool measure_body(Inliner *inliner, Function *function, int callers)
{
    WALK_OPS (op, function->op) {
        function->size++;
        if (op->regions)
            function->region_depth = max_of(function->region_depth, depth_of(op, function->op));
        if (op->kind == OP_CALL && !measure_call(inliner, function, op, callers))
            return false;
    }
    return true;
}

static bool measure(Inliner *inliner, Function *function, int callers)
{
    if (function->state == MEASURED)
        return true;
    function->state = MEASURING;
    if (may_contain(inliner->ctx, OP_CALL) && !measure_body(inliner, function, callers))
        return false;
    function->state = MEASURED;
    ARRAY_PUSH(&inliner->ctx->scratch, &inliner->callees_first, function);
    return true;
}

static bool says_nothing(Context *ctx, const Type *type)
{
    return type == type_scalar(ctx, DTYPE_OPEN) ||
           (type_is_tile(type) && type == type_open_tile(ctx, type->kind));
}

/* The value of `use`, under the name and the type that `declared` gives it. */
static Value *ascribe(Builder *at, const Op *call, const Use *use, const Value *declared)
{
    Context *ctx = at->ctx;
    bool is_written = use->written && !says_nothing(ctx, written_type(ctx, use));
    if (!is_written && (use->value->type == declared->type || says_nothing(ctx, declared->type)))
        return use->value;
    Op *holder = build_op(at, OP_EXECUTE_REGION, declared->type, NULL, 0);
    Builder inside = builder_at_start(ctx, holder->regions);
    Op *yield = BUILD(&inside, OP_YIELD, NULL, {ROLE_VALUES, use->value});
    yield->operands->written = use->written;
    yield->operands->location = use->location;
    holder->call = yield->call = call;
    holder->results[0]->name = declared->name ? declared->name : use->value->name;
    holder->results[0]->location = declared->location;
    return holder->results[0];
}

static Cores stated_kind(const Op *function)
{
    const Attribute *kind = inherited_attribute(function, ATTR_KERNEL_KIND);
    return kind ? (Cores)kind->integer : CORE_NONE;
}

/* A helper of one kind of core runs only there, whoever calls it. */
static Builder place_for_body(Context *ctx, Op *call, const Op *callee)
{
    Builder at = builder_before(ctx, call);
    Cores kind = stated_kind(callee);
    OpKind section = kind == CORE_CUBE ? OP_SECTION_CUBE : OP_SECTION_VECTOR;
    if (kind == CORE_NONE || kind == stated_kind(call) || call->result_count ||
        op_enclosing(call, section) || op_enclosing(call, OP_VECSCOPE))
        return at;
    return builder_at_start(ctx, build_op(&at, section, NULL, NULL, 0)->regions);
}

/* No ascription checks a type that is all open, though it does say what kind of value it is. */
static void check_returned_kind(Inliner *inliner, const Op *callee, const Use *use, uint32_t index)
{
    Context *ctx = inliner->ctx;
    const Type *declared = callee->results[index]->type, *given = use->value->type;
    if (!says_nothing(ctx, declared) || are_of_one_kind(declared, given))
        return;
    warning_at(ctx, use->location, "@%s returns %s, but %s is %s", function_name(callee),
               kinds_text(&ctx->scratch, (KindSet)1 << declared->kind), use_label(ctx, use),
               type_text(ctx, given));
    inliner->has_wrong_kinds = true;
}

static void expand_call(Inliner *inliner, Op *call, Function *callee, OpArray *nested)
{
    Context *ctx = inliner->ctx;
    const Region *body = callee->op->regions;
    Builder at = place_for_body(ctx, call, callee->op);
    Map values = {.arena = &ctx->scratch};
    for (uint32_t i = 0; i < body->argument_count; i++)
        map_put(&values, body->arguments[i],
                ascribe(&at, call, &call->operands[i], body->arguments[i]));
    Op *copy = NULL;
    FOR_EACH_OP (op, body) {
        copy = op_clone(ctx, op, &values);
        op_insert(copy, at.region, at.before);
        for (Op *inner = copy; inner; inner = op_next_in(copy, inner)) {
            inner->call = call;
            if (inner->kind == OP_CALL)
                ARRAY_PUSH(&ctx->scratch, nested, inner);
        }
    }
    for (uint32_t i = 0; copy && i < call->result_count; i++) {
        check_returned_kind(inliner, callee->op, &copy->operands[i], i);
        Use returned = {.location = call->location};
        returned.value = ascribe(&at, call, &copy->operands[i], callee->op->results[i]);
        value_replace_uses(call->results[i], ascribe(&at, call->call, &returned, call->results[i]));
    }
    op_erase(copy); /* the return */
    op_erase(call);
}

/* Names are looked up from where a call was written. */
static void expand_calls(Inliner *inliner, const Function *caller, OpArray *calls, Op *written_in)
{
    for (size_t i = 0; i < calls->count; i++) {
        Op as_written = *calls->items[i];
        as_written.parent = written_in->regions;
        Function *rival;
        Function *callee = find_callee(inliner, &as_written, &rival);
        OpArray nested = {0};
        callee->inlined_in = caller->op;
        expand_call(inliner, calls->items[i], callee, &nested);
        expand_calls(inliner, caller, &nested, callee->op);
    }
}

/* A peer that was inlined too is now the function itself. Any other must stay. */
static void settle_peer(Inliner *inliner, Op *import, const Op *function)
{
    const char *name = op_string(import, ATTR_PEER);
    Function *peer = name ? map_get(&inliner->by_name, name) : NULL;
    for (; peer; peer = peer->namesake) {
        if (peer->inlined_in == function)
            op_set_string(inliner->ctx, import, ATTR_PEER, function_name(function));
        else
            peer->is_kept = true;
    }
}

static void inline_into(Inliner *inliner, const Function *function)
{
    OpArray calls = {0};
    WALK_OPS (op, function->op)
        if (op->kind == OP_CALL)
            ARRAY_PUSH(&inliner->ctx->scratch, &calls, op);
    expand_calls(inliner, function, &calls, function->op);
}

/* A function with open parameters means something only at a call. */
static bool is_helper(const Function *function)
{
    const Op *op = function->op;
    if (op_attribute(op, ATTR_ENTRY))
        return false;
    for (uint32_t i = 0; function->inlined_in && i < op->regions->argument_count; i++)
        if (type_is_open(op->regions->arguments[i]->type))
            return true;
    return is_private(op);
}

/* Inlines into a function that stays, and marks its peers as staying too. */
static void keep_with_peers(Inliner *inliner, Function *function)
{
    function->is_kept = true;
    function->state = EXPANDED;
    if (function->call_depth)
        inline_into(inliner, function);
    if (!may_contain(inliner->ctx, OP_IMPORT_BUFFER))
        return;
    WALK_OPS (op, function->op)
        if (op->kind == OP_IMPORT_BUFFER)
            settle_peer(inliner, op, function->op);
}

/* Callers go first, so that every copy is made from a body as it was written. */
static void expand_kept_functions(Inliner *inliner)
{
    for (bool again = true; again;) {
        again = false;
        for (size_t i = inliner->callees_first.count; i-- > 0;) {
            Function *function = inliner->callees_first.items[i];
            if (function->state != MEASURED || (!function->is_kept && is_helper(function)))
                continue;
            keep_with_peers(inliner, function);
            again = true;
        }
    }
}

/* Such a value does harm only where a needed op cannot take it. */
static bool check_operand_kinds(Context *ctx, const Op *module)
{
    OpArray ops = {0};
    WALK_OPS (op, module)
        ARRAY_PUSH(&ctx->scratch, &ops, op);
    while (ops.count) {
        Op *op = ops.items[--ops.count];
        if (op_is_level1(op) && op_info(op)->pipe == PIPE_V && op_is_unused(op)) {
            op_erase(op);
            continue;
        }
        for (const Use *use = op->operands; use < op->operands + op->operand_count; use++)
            if (!(use_info(use)->kinds >> use->value->type->kind & 1))
                return error_at(ctx, use->location, "%s takes %s here, but %s is %s", op_name(op),
                                kinds_text(&ctx->scratch, use_info(use)->kinds),
                                use_label(ctx, use), type_text(ctx, use->value->type));
    }
    return true;
}

bool inline_calls(Context *ctx, Op *module)
{
    Inliner inliner = {.ctx = ctx, .by_name = {.arena = &ctx->scratch}};
    collect_functions(&inliner, module);
    int64_t total = 0;
    for (size_t i = 0; i < inliner.functions.count; i++) {
        Function *function = inliner.functions.items[i];
        if (!measure(&inliner, function, 0))
            return false;
        total += function->call_depth && !is_helper(function) ? function->size : 0;
        if (total > MAX_INLINED_OPS)
            return error_at(ctx, function->op->location,
                            "inlining makes more than %d ops in this file", MAX_INLINED_OPS);
    }
    expand_kept_functions(&inliner);
    for (size_t i = 0; i < inliner.functions.count; i++)
        if (!inliner.functions.items[i]->is_kept)
            op_erase(inliner.functions.items[i]->op);
    return !inliner.has_wrong_kinds || check_operand_kinds(ctx, module);
}
