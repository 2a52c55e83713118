#include "support/samples.h"

#include <glob.h>

#include "run/run.h"
#include "support/support.h"

#define OPENING                                                                        \
    "!V = !pto.tensor_view<4x16xf32>\n"                                                \
    "!P = !pto.partition_tensor_view<4x16xf32>\n"                                      \
    "!T = !pto.tile_buf<vec, 4x16xf32>\n"                                              \
    "func.func @scale(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %factor: f32) {\n"         \
    "  %c0 = arith.constant 0 : index\n"                                               \
    "  %c1 = arith.constant 1 : index\n"                                               \
    "  %c2 = arith.constant 2 : index\n"                                               \
    "  %xv = pto.make_tensor_view %x, shape = [4, 16], strides = [16, 1] : !V\n"       \
    "  %yv = pto.make_tensor_view %y, shape = [4, 16], strides = [16, 1] : !V\n"       \
    "  %from = pto.partition_view %xv, offsets = [0, 0], sizes = [4, 16] : !V -> !P\n" \
    "  %to = pto.partition_view %yv, offsets = [0, 0], sizes = [4, 16] : !V -> !P\n"

#define CLOSING "  return\n}\n"

const char scale_kernel[] =
    OPENING "  %a = pto.tload %from : !P -> !pto.tile<...>\n"
            "  %b = pto.tmuls %a, %factor : (!pto.tile<...>, f32) -> !pto.tile<...>\n"
            "  pto.tstore %b, %to : (!pto.tile<...>, !P) -> ()\n" CLOSING;

const char *sample_with_body(const char *body)
{
    return arena_format(support_arena(), "%s%s%s",
                        OPENING "  %a = pto.alloc_tile addr = 0 : !T\n"
                                "  %b = pto.alloc_tile addr = 256 : !T\n"
                                "  %c = pto.alloc_tile addr = 512 : !T\n",
                        body, CLOSING);
}

const char *long_sample(size_t steps, const char *ending)
{
    Text body = {.arena = support_arena()};
    for (size_t i = 0; i < steps; i++)
        text_add(&body, "pto.tload ins(%from : !P) outs(%a : !T)\n"
                        "pto.tmuls ins(%a, %factor : !T, f32) outs(%b : !T)\n"
                        "pto.tstore ins(%b : !T) outs(%to : !P)\n");
    text_add(&body, ending);
    return sample_with_body(text_string(&body));
}

const char *nested_sample(size_t depth)
{
    Text body = {.arena = support_arena()};
    for (size_t i = 0; i < depth; i++)
        text_format(&body, "scf.for %%i%zu = %%c0 to %%c2 step %%c1 {\n", i);
    text_add(&body, "pto.tload ins(%from : !P) outs(%a : !T)\n"
                    "pto.tmuls ins(%a, %factor : !T, f32) outs(%b : !T)\n"
                    "pto.tstore ins(%b : !T) outs(%to : !P)\n");
    for (size_t i = 0; i < depth; i++)
        text_add(&body, "}\n");
    return sample_with_body(text_string(&body));
}

const char *read_project_file(const char *path)
{
    Messages messages = {.arena = support_arena()};
    Bytes file;
    assert_true(read_file(&messages, path, ptocc_source_limit(), &file));
    return arena_copy(support_arena(), file.bytes, file.length);
}

const char *const *example_texts(void)
{
    glob_t paths;
    assert_int_equal(glob("examples/*.pto", 0, NULL, &paths), 0);
    assert_int_equal(glob("examples/level1/*.pto", GLOB_APPEND, NULL, &paths), 0);
    Words texts = {0};
    for (size_t i = 0; i < paths.gl_pathc; i++)
        ARRAY_PUSH(support_arena(), &texts, read_project_file(paths.gl_pathv[i]));
    globfree(&paths);
    ARRAY_PUSH(support_arena(), &texts, NULL);
    return texts.items;
}
