/* The order of the passes, and what each kind of output needs after them. */
#include "driver/pipeline.h"

#include <string.h>

#include "driver/selection.h"
#include "emit/c310/c310.h"
#include "emit/embedded.h"
#include "emit/emit.h"
#include "lower/lower.h"
#include "passes/passes.h"
#include "syntax/parser.h"
#include "syntax/printer.h"

static HarnessKind harness_kind(const Compilation *job)
{
    return (HarnessKind)job->settings->choices[SETTING_HARNESS];
}

static bool refuse_options(Compilation *job, const char *fault)
{
    job->option_fault = fault;
    return false;
}

static bool parse(Compilation *job)
{
    job->module = parse_module(job->ctx);
    return job->module &&
           check_level(job->ctx, job->module, (Level)job->settings->choices[SETTING_LEVEL]);
}

/* Once it is known what the module's kernels are, all but the chosen one can go. */
static bool choose_kernel(Compilation *job)
{
    const char *name = job->settings->texts[SETTING_KERNEL];
    if (!name && !harness_kind(job))
        return true;
    Kernel kernel;
    if (!keep_one_kernel(job->ctx, job->module, name, &kernel, &job->option_fault))
        return false;
    if (!harness_kind(job))
        return true;
    if (!job->settings->texts[SETTING_EMIT])
        job->emit = kernel.has_machine_ops ? EMIT_C310 : EMIT_C;
    note_written_names(&job->catalogue, job->module);
    return true;
}

static BackEnds back_ends_used(const Compilation *job)
{
    static const BackEnds users[EMIT_COUNT] = {
        [EMIT_C] = REFERENCE_BACK_END, [EMIT_C310] = C310_BACK_END, [EMIT_MACHINE] = C310_BACK_END};
    if (harness_kind(job) && !job->settings->texts[SETTING_EMIT])
        return may_have_trait(job->ctx, TRAIT_MACHINE) ? C310_BACK_END : REFERENCE_BACK_END;
    return users[job->emit];
}

static bool verify(Compilation *job)
{
    job->is_verified = true;
    return verify_module(job->ctx, job->module, back_ends_used(job)) && choose_kernel(job);
}

/* The reference runs ops as they are written, and so checks what is done to them for C310. */
static bool prepares_c310(const Compilation *job)
{
    return !job->only_checks && job->emit != EMIT_C && job->ctx->target->arch == ARCH_C310;
}

static bool simplify_unless_lowered(Context *ctx, Op *module)
{
    if (!op_attribute(module, ATTR_LOWERED))
        return simplify(ctx, module);
    restore_names(ctx, module);
    return true;
}

static bool stops_early(const Compilation *job)
{
    return job->settings->texts[SETTING_STOP_AFTER] && !job->only_checks;
}

/* Parameters are described first: the views that splitting adds say nothing of a buffer's size. */
static bool make_legal(Compilation *job)
{
    const Settings *settings = job->settings;
    if (!stops_early(job) &&
        (setting_is_on(settings, SETTING_REPORT) || setting_is_on(settings, SETTING_DESCRIBE)))
        job->descriptions = describe_kernels(job->ctx, job->module, settings);
    return legalize(job->ctx, job->module) &&
           (!prepares_c310(job) || split_for_c310(job->ctx, job->module));
}

static bool fuses(const Compilation *job)
{
    return prepares_c310(job) && setting_is_on(job->settings, SETTING_FUSE) &&
           job->settings->choices[SETTING_LEVEL] != LEVEL_1;
}

static bool fuse(Compilation *job)
{
    Text *report = setting_is_on(job->settings, SETTING_REPORT) ? &job->fusion_report : NULL;
    share_attributes(job->ctx);
    job->is_fused = fuses(job);
    return !job->is_fused || fuse_vector_ops(job->ctx, job->module, report);
}

static bool add_slots(Compilation *job)
{
    return !setting_is_on(job->settings, SETTING_DOUBLE_BUFFER) ||
           double_buffer(job->ctx, job->module);
}

static bool synchronise(Compilation *job)
{
    if (job->only_checks)
        return check_sync(job->ctx, job->module);
    return op_attribute(job->module, ATTR_LOWERED) ||
           insert_sync(job->ctx, job->module, (SyncMode)job->settings->choices[SETTING_SYNC]);
}

/* Groups in the input are checked and made anew, but a check proves them as they are written. */
static bool resolve(Compilation *job)
{
    Context *ctx = job->ctx;
    bool dissolves = !job->only_checks && may_contain(ctx, OP_FUSION_REGION);
    if (dissolves)
        dissolve_groups(ctx, job->module);
    if (!resolve_handles(ctx, job->module))
        return false;
    if (dissolves) {
        separate_unstored(ctx, job->module, true);
        drop_fusion_marks(ctx, job->module, fuses(job));
    }
    /* Pipes that were handles have ids only now, and so may have met their other ends. */
    bool had_handles =
        may_contain(ctx, OP_INITIALIZE_L2L_PIPE) || may_contain(ctx, OP_INITIALIZE_L2G2L_PIPE);
    return !had_handles || verify_pipes(ctx, job->module, back_ends_used(job));
}

/* A pass, or a step that depends on the options. */
typedef struct {
    const char *name;
    bool (*pass)(Context *ctx, Op *module);
    bool (*step)(Compilation *job);
} Stage;

static const Stage stages[] = {
    {"parse", .step = parse},
    {"inline", .pass = inline_calls},
    {"infer", .pass = infer_types},
    {"verify", .step = verify},
    {"bufferize", .pass = bufferize},
    {"handles", .step = resolve},
    {"simplify", .pass = simplify_unless_lowered},
    {"legalize", .step = make_legal},
    {"fuse", .step = fuse},
    {"double-buffer", .step = add_slots},
    {"plan", .pass = plan_memory},
    {"sync", .step = synchronise},
};

const char *pass_name(int index)
{
    return (size_t)index < COUNT_OF(stages) ? stages[index].name : NULL;
}

static bool print_ir(Compilation *job, Harness *harness, Text *out)
{
    (void)harness;
    if (job->is_fused && job->emit != EMIT_MACHINE)
        separate_unstored(job->ctx, job->module, false);
    if (job->is_verified)
        hide_refused_constants(job->ctx, job->module);
    if (job->is_verified && job->emit == EMIT_MLIR)
        make_constants_signless(job->ctx, job->module);
    print_module(job->ctx, job->module, out, job->emit == EMIT_MLIR ? FORM_GENERIC : FORM_CUSTOM);
    return true;
}

static bool print_machine(Compilation *job, Harness *harness, Text *out)
{
    mark_as_lowered(job->ctx, job->module, &job->kernels);
    return print_ir(job, harness, out);
}

static bool write_reference(Compilation *job, Harness *harness, Text *out)
{
    return emit_reference(job->ctx, job->kernels.items, job->kernels.count, harness, out);
}

static bool write_c310(Compilation *job, Harness *harness, Text *out)
{
    return emit_c310(job->ctx, job->kernels.items, job->kernels.count, harness, out, job->sink);
}

static bool write_launcher(Compilation *job, Harness *harness, Text *out)
{
    (void)harness;
    return emit_launcher(job->ctx, job->kernels.items, job->kernels.count, out);
}

static const struct {
    bool (*write)(Compilation *job, Harness *harness, Text *out);
    bool needs_c310, is_lowered;
} outputs[EMIT_COUNT] = {
    [EMIT_C310] = {.write = write_c310, .needs_c310 = true, .is_lowered = true},
    [EMIT_MACHINE] = {.write = print_machine, .needs_c310 = true, .is_lowered = true},
    [EMIT_LAUNCHER] = {.write = write_launcher, .needs_c310 = true},
    [EMIT_PTO] = {.write = print_ir},
    [EMIT_MLIR] = {.write = print_ir},
    [EMIT_C] = {.write = write_reference},
};

static bool check_options(Compilation *job)
{
    const Settings *settings = job->settings;
    bool prints_tiles = job->emit == EMIT_PTO || job->emit == EMIT_MLIR;
    if (settings->texts[SETTING_STOP_AFTER] && !prints_tiles)
        return refuse_options(job, "option 'stop-after' needs 'emit' to be pto or mlir");
    if (harness_kind(job) && job->emit != EMIT_C && job->emit != EMIT_C310)
        return refuse_options(job, "option 'harness' needs 'emit' to be c or c310");
    if (settings->texts[SETTING_ARCH]) {
        job->ctx->target = target_named(settings->texts[SETTING_ARCH]);
        job->ctx->target_is_forced = true;
    }
    return true;
}

static bool run_stages(Compilation *job, size_t count)
{
    for (const Stage *stage = stages; stage < stages + count; stage++) {
        bool succeeded = stage->pass ? stage->pass(job->ctx, job->module) : stage->step(job);
        if (!succeeded || job->ctx->error_count)
            return false;
        arena_empty(&job->ctx->scratch);
    }
    return true;
}

/* Lowering replaces the ops that these look at. */
static void describe(Compilation *job)
{
    Context *ctx = job->ctx;
    bool reports = setting_is_on(job->settings, SETTING_REPORT);
    job->kernels = find_kernels(ctx, &ctx->ir, job->module);
    if (!job->kernels.count)
        warn_of_no_kernel(ctx, job->module);
    for (size_t i = 0; reports && i < job->descriptions.count; i++)
        report_kernel(ctx, &job->descriptions.items[i], &job->report);
    if (reports)
        text_add(&job->report, text_string(&job->fusion_report));
    if (harness_kind(job) == HARNESS_EVENTS)
        catalogue_tiles(&job->catalogue, job->module);
    arena_empty(&ctx->scratch);
}

static bool write_output(Compilation *job)
{
    Context *ctx = job->ctx;
    if (outputs[job->emit].needs_c310 && ctx->target->arch != ARCH_C310)
        return error_at(ctx, job->module->location,
                        "target %s is a C220, which has no '%s' output; the C reference runs it",
                        ctx->target->name, choice_name(SETTING_EMIT, (int)job->emit));
    if (outputs[job->emit].is_lowered && !lower_module(ctx, job->module, &job->kernels))
        return false;
    arena_empty(&ctx->scratch);
    if (!harness_kind(job))
        return outputs[job->emit].write(job, NULL, &job->output);
    Harness harness = {.log_events = harness_kind(job) == HARNESS_EVENTS};
    if (!outputs[job->emit].write(job, &harness, &job->harness))
        return false;
    write_sites(&job->catalogue, &harness.sites, job->emit == EMIT_C310, &job->sites);
    return true;
}

bool run_pipeline(Compilation *job)
{
    Context *ctx = job->ctx;
    const Settings *settings = job->settings;
    job->output = job->report = job->fusion_report = (Text){.arena = &ctx->ir};
    job->harness = job->sites = job->output;
    job->catalogue = site_catalogue(ctx);
    job->emit = job->only_checks ? EMIT_PTO : (EmitKind)settings->choices[SETTING_EMIT];
    if (!check_options(job))
        return false;
    if (job->emit == EMIT_MODEL) {
        runtime_add_header(&job->output, "model/c310_model.h");
        return true;
    }
    bool stops = stops_early(job);
    if (!run_stages(job,
                    stops ? (size_t)settings->choices[SETTING_STOP_AFTER] + 1 : COUNT_OF(stages)))
        return false;
    if (!stops)
        describe(job);
    return job->only_checks || (write_output(job) && !ctx->error_count);
}
