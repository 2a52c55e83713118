#include "lower/vector/window.h"

#include "base/integer.h"
#include "lower/parts.h"

/* Whether this many elements are whole blocks. */
static bool is_whole_blocks(Scope *s, Value *elements, DType dtype)
{
    return range_is_multiple(range_of(s->placements->ranges, elements), block_elements(dtype));
}

static Stride stride_of(Value *step)
{
    Stride stride = {.dynamic_step = step};
    if (!constant_integer(step, &stride.step))
        stride.step = DYNAMIC;
    return stride;
}

static Value *step_as_index(Scope *s, const Stride *stride)
{
    return stride->step == DYNAMIC ? stride->dynamic_step : build_index(&s->outside, stride->step);
}

Value *step_as_int32(Scope *s, const Stride *stride)
{
    return stride->step == DYNAMIC ? int32_of(s, stride->dynamic_step)
                                   : int32_constant(s, stride->step);
}

Stride stride_scaled(Scope *s, Stride stride, int64_t factor, int64_t divisor)
{
    if (stride.step != DYNAMIC) {
        stride.step = stride.step * factor / divisor;
    } else if (factor != divisor) {
        Value *product = build_with(&s->outside, OP_MULI, stride.dynamic_step, factor);
        stride.dynamic_step = build_with(&s->outside, OP_DIVSI, product, divisor);
    }
    return stride;
}

bool stride_is_whole_blocks(Scope *s, const Stride *stride, DType dtype)
{
    return is_whole_blocks(s, step_as_index(s, stride), dtype);
}

static bool starts_aligned(Scope *s, const Value *tile, const Value *address)
{
    int64_t known;
    if (constant_integer(address, &known))
        return known % BLOCK_BYTES == 0;
    Places places = places_of(s->placements, tile);
    bool is_aligned = !places.unknown;
    for (size_t i = 0; i < places.count; i++)
        is_aligned = is_aligned && range_is_multiple(places.items[i].offset, BLOCK_BYTES);
    return is_aligned || range_is_multiple(range_of(s->placements->ranges, address), BLOCK_BYTES);
}

static Stride boxed_stride(Scope *s, const Type *type, int64_t pitch, Axis axis)
{
    int64_t box = tile_box(type, axis);
    int64_t step = tile_offset(type, pitch, axis == AXIS_ROW, axis == AXIS_COL);
    int64_t box_step =
        tile_offset(type, pitch, axis == AXIS_ROW ? box : 0, axis == AXIS_COL ? box : 0);
    if (box_step == box * step)
        return (Stride){.step = step};
    return (Stride){step, box, box_step, .origin = build_index(&s->outside, 0)};
}

static Window window_without_strides(Scope *s, const Value *tile)
{
    const Tile *lowered = lowered_tile(s->lowering, tile);
    return (Window){.dtype = dtype_canonical(tile->type->dtype),
                    .tile = lowered,
                    .address = lowered->address,
                    .is_aligned = starts_aligned(s, tile, lowered->address)};
}

static int64_t widest_pitch(Scope *s, const Tile *tile)
{
    return min_of(range_of(s->placements->ranges, tile->pitch).high,
                  s->ctx->target->memories[SPACE_VEC].size);
}

int64_t window_span(Scope *s, const Window *window)
{
    return tile_span(window->tile->type, widest_pitch(s, window->tile));
}

Window window_of(Scope *s, const Value *tile)
{
    Window window = window_without_strides(s, tile);
    const Type *type = tile->type;
    int64_t pitch = widest_pitch(s, window.tile);
    if (layout_is_boxed(type->layout) && !is_constant(window.tile->pitch, pitch))
        scope_refuse(s, "on boxed tiles whose pitch is chosen at run time");
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        if (layout_is_boxed(type->layout))
            window.strides[axis] = boxed_stride(s, type, pitch, axis);
        else
            window.strides[axis] =
                axis == contiguous_axis(type) ? (Stride){.step = 1} : stride_of(window.tile->pitch);
    }
    return window;
}

Window window_by_rows(Scope *s, const Value *tile, DType dtype)
{
    Window window = window_of(s, tile);
    if (tile->type->layout != LAYOUT_ND)
        scope_refuse(s, arena_format(&s->ctx->scratch, "on a tile of layout %s",
                                     layout_name(tile->type->layout)));
    Stride rows =
        stride_scaled(s, window.strides[AXIS_ROW], dtype_bytes(window.dtype), dtype_bytes(dtype));
    return window_with(window, dtype, step_as_index(s, &rows), 1);
}

Window window_thinned(Scope *s, Window window, Axis axis, int64_t first, int64_t period)
{
    Value *start = build_index(&s->outside, first);
    window =
        window_from(s, window, axis == AXIS_ROW ? start : NULL, axis == AXIS_COL ? start : NULL);
    window.strides[axis] = stride_scaled(s, window.strides[axis], period, 1);
    return window;
}

Window window_in_runs(Scope *s, Window window, int64_t run)
{
    window.strides[AXIS_COL] = (Stride){0, run, 1, .origin = build_index(&s->outside, 0)};
    return window;
}

Window window_with(Window window, DType dtype, Value *row_step, int64_t col_step)
{
    window.dtype = dtype_canonical(dtype);
    window.strides[AXIS_ROW] = stride_of(row_step);
    window.strides[AXIS_COL] = (Stride){.step = col_step};
    return window;
}

Window window_from(Scope *s, Window window, Value *row, Value *col)
{
    Builder *at = &s->outside;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        Stride *stride = &window.strides[axis];
        Value *start = axis == AXIS_ROW ? row : col;
        if (!start)
            continue;
        start = build_cast(at, start, DTYPE_INDEX);
        Value *elements = build_binary(at, OP_MULI, start, step_as_index(s, stride));
        if (stride->box) {
            start = build_binary(at, OP_ADDI, start, stride->origin);
            stride->origin = build_with(at, OP_REMSI, start, stride->box);
            elements = build_with(at, OP_MULI, build_with(at, OP_DIVSI, start, stride->box),
                                  stride->box_step);
        }
        window.is_aligned = window.is_aligned && is_whole_blocks(s, elements, window.dtype);
        window.address = build_binary(at, OP_ADDI, window.address,
                                      build_with(at, OP_MULI, elements, dtype_bytes(window.dtype)));
    }
    return window;
}

Window window_transposed(Window window)
{
    Stride rows = window.strides[AXIS_ROW];
    window.strides[AXIS_ROW] = window.strides[AXIS_COL];
    window.strides[AXIS_COL] = rows;
    return window;
}

Window window_repeating(Window window, Axis axis)
{
    window.strides[axis] = (Stride){.step = 0};
    return window;
}

static Stride port_stride(Scope *s, const Port *port, const Tile *tile, Axis axis)
{
    if (port->strides[axis] != DYNAMIC)
        return (Stride){.step = port->strides[axis]};
    return stride_scaled(s, stride_of(tile->pitch), dtype_bytes(tile->type->dtype),
                         dtype_bytes(port->dtype));
}

Window window_of_port(Scope *s, const Port *port)
{
    const Value *tile = port->use->value;
    const Op *op = port->use->user;
    bool is_boxed = layout_is_boxed(tile->type->layout);
    Window window =
        is_boxed || port->shifted ? window_of(s, tile) : window_without_strides(s, tile);
    if (port->shifted)
        window = window_from(s, window, op_get(op, ROLE_ROW), op_get(op, ROLE_COL));
    if (port->transposed)
        window = window_transposed(window);
    window.dtype = dtype_canonical(port->dtype);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (!is_boxed || port->strides[axis] == 0)
            window.strides[axis] = port_stride(s, port, window.tile, axis);
    return window;
}

Value *window_pointer(Scope *s, const Window *window, DType dtype)
{
    Value *own = window->tile->pointer;
    if (window->address == window->tile->address && own->type->dtype == dtype)
        return own;
    const Type *type = type_pointer(s->ctx, dtype, SPACE_VEC);
    Value *known = memo_find(s, OP_CASTPTR, window->address, type);
    if (known)
        return known;
    Value *pointer = build_pointer(&s->outside, window->address, dtype, SPACE_VEC);
    return memo_keep(s, (Memo){OP_CASTPTR, window->address, type, pointer, 0});
}
