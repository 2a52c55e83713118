/* How an op reaches memory. It opens each tile or view as a grid, which checks and logs the whole
 * access at once; after that it goes by row and column, whatever the layout. */
#ifndef PTO_TILE_GRIDS_H
#define PTO_TILE_GRIDS_H

#include "runtime/tile_handles.h"

/* Element (r, c) is at the host address base + row[r] + col[c]. */
typedef struct {
    const pto_element *element;
    uint64_t base;
    int64_t rows, cols;
    uint64_t *row, *col;
} pto_grid;

/* A core's state is the working memory of its current op. Word 0 counts the words in use. */
PTO_COLD static inline void *pto_scratch(pto_core *core, int64_t count, size_t size)
{
    uint64_t *words = core->state, first = words[0] + 1;
    words[0] += ((uint64_t)count * size + sizeof *words - 1) / sizeof *words;
    if (words[0] >= core->run->program->state_bytes / sizeof *words)
        pto_fail(core, PTO_NO_RESOURCES, "out of working memory");
    return words + first;
}

static inline void pto_free_scratch(pto_core *core)
{
    *(uint64_t *)core->state = 0;
}

/* Starts the op at a site. */
PTO_COLD static inline pto_core *pto_at(pto_core *core, uint32_t site, pto_pipe pipe)
{
    core->site = site;
    pto_free_scratch(core);
    if (pto_observed(core))
        PTO_LOG(core, .kind = PTO_OP, .pipe = (uint8_t)pipe);
    return core;
}

/* For an op that only orders or waits, and so is no work of a pipe. */
static inline pto_core *pto_on(pto_core *core, uint32_t site)
{
    core->site = site;
    return core;
}

static inline int64_t pto_least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline unsigned char *pto_host(uint64_t address)
{
    return (unsigned char *)(uintptr_t)address;
}

static inline unsigned char *pto_place(const pto_grid *grid, int64_t r, int64_t c)
{
    return pto_host(grid->base + grid->row[r] + grid->col[c]);
}

static inline uint16_t pto_half_at(uint64_t address)
{
    uint16_t bits;
    memcpy(&bits, pto_host(address), sizeof bits);
    return bits;
}

/* The host, like the machine, is little-endian. A copy of a constant size needs no call. */
static inline pto_bits pto_get(const pto_grid *grid, int64_t r, int64_t c)
{
    const unsigned char *place = pto_place(grid, r, c);
    uint32_t word;
    pto_bits bits;
    switch (grid->element->bytes) {
    case 1:
        return *place;
    case 2:
        return pto_half_at((uintptr_t)place);
    case 4:
        memcpy(&word, place, sizeof word);
        return word;
    default:
        memcpy(&bits, place, sizeof bits);
        return bits;
    }
}

static inline void pto_put(const pto_grid *grid, int64_t r, int64_t c, pto_bits bits)
{
    unsigned char *place = pto_place(grid, r, c);
    if (grid->element->bytes == 4)
        memcpy(place, &bits, 4);
    else if (grid->element->bytes == 2)
        memcpy(place, &bits, 2);
    else
        memcpy(place, &bits, (size_t)grid->element->bytes);
}

/* These two count columns in numbers, of which an element may pack two, the first one lowest. */
static inline pto_bits pto_get_lane(const pto_grid *grid, int64_t r, int64_t c)
{
    int64_t lanes = pto_lanes(grid->element);
    return pto_get(grid, r, c / lanes) >> c % lanes * grid->element->bits;
}

static inline void pto_put_lane(const pto_grid *grid, int64_t r, int64_t c, pto_bits bits)
{
    int64_t lanes = pto_lanes(grid->element), shift = c % lanes * grid->element->bits;
    pto_bits others = pto_get(grid, r, c / lanes) & ~(pto_all_ones(grid->element) << shift);
    pto_put(grid, r, c / lanes, others | (bits & pto_all_ones(grid->element)) << shift);
}

static inline pto_grid pto_transposed(pto_grid grid)
{
    return (pto_grid){grid.element, grid.base, grid.cols, grid.rows, grid.col, grid.row};
}

/* A negative extent is an empty one. */
PTO_COLD static inline pto_grid pto_new_grid(pto_core *core, const pto_element *element,
                                             int64_t rows, int64_t cols)
{
    pto_grid grid = {element, 0, rows > 0 ? rows : 0, cols > 0 ? cols : 0, NULL, NULL};
    grid.row = pto_scratch(core, grid.rows + grid.cols, sizeof *grid.row);
    grid.col = grid.row + grid.rows;
    memset(grid.row, 0, (size_t)(grid.rows + grid.cols) * sizeof *grid.row);
    return grid;
}

/* How many offsets from the first on are `step` apart. */
static inline int64_t pto_run_length(const uint64_t *offsets, int64_t count, uint64_t step)
{
    int64_t length = 1;
    while (length < count && offsets[length] - offsets[length - 1] == step)
        length++;
    return length;
}

static inline bool pto_runs_along_rows(const pto_grid *grid)
{
    uint64_t bytes = (uint64_t)grid->element->bytes;
    return grid->rows < 2 || grid->row[1] - grid->row[0] != bytes ||
           (grid->cols > 1 && grid->col[1] - grid->col[0] == bytes);
}

/* Reports a grid as few strided runs. `access` has its kind, space and id, and the host address
 * of the start of that space. In global memory this is also the check. */
PTO_COLD static inline void pto_report(pto_core *core, pto_grid grid, pto_event access)
{
    uint64_t bytes = (uint64_t)grid.element->bytes, origin = access.address;
    if (!pto_runs_along_rows(&grid))
        grid = pto_transposed(grid);
    for (int64_t r = 0, height; r < grid.rows; r += height) {
        uint64_t stride = r + 1 < grid.rows ? grid.row[r + 1] - grid.row[r] : 0;
        height = pto_run_length(grid.row + r, grid.rows - r, stride);
        for (int64_t c = 0, width; c < grid.cols; c += width) {
            width = pto_run_length(grid.col + c, grid.cols - c, bytes);
            access.address = grid.base + grid.row[r] + grid.col[c] - origin;
            access.length = (uint64_t)width * bytes;
            access.count = stride ? (uint64_t)height : 1;
            access.stride = (int64_t)stride;
            if (access.space == PTO_GM)
                pto_access_global(core, access.kind, (int)access.id, (uintptr_t)access.address,
                                  access.length, access.count, access.stride);
            else
                pto_log(core, access);
        }
    }
}

/* Checks `length` bytes of an on-chip memory, and describes the access for pto_report. */
PTO_COLD static inline pto_event pto_on_chip(pto_core *core, pto_event_kind kind, pto_space space,
                                             int subblock, uint64_t address, uint64_t length)
{
    static const char *const names[PTO_SPACE_COUNT] = {
        "", "gm", "vec", "mat", "left", "right", "acc", "bias", "scaling", "scale", "scale"};
    const pto_core *owner = core;
    if (core->is_cube == (space == PTO_VEC)) {
        if (pto_cores_per_block(core->run->program) == 1)
            pto_fail(core, PTO_REJECTED, "no core of this kernel has %s memory", names[space]);
        owner = &core->peers[core->is_cube ? 1 + subblock : 0];
    }
    uint64_t size = core->run->program->memory_bytes[space];
    if (address > size || length > size - address)
        pto_fail(core, PTO_OUT_OF_RANGE,
                 "%s bytes %lld to %lld of %s memory is out of range: it has %llu bytes",
                 kind == PTO_READ ? "reading" : "writing", (long long)address,
                 (long long)(address + length - 1), names[space], (unsigned long long)size);
    return (pto_event){.kind = (uint8_t)kind,
                       .space = (uint8_t)space,
                       .id = owner->number,
                       .address = (uintptr_t)owner->memory[space]};
}

/* The bytes from the base of a tile's grid to the end of its last element. */
static inline uint64_t pto_span(const pto_grid *grid)
{
    if (!grid->rows || !grid->cols)
        return 0;
    return grid->row[grid->rows - 1] + grid->col[grid->cols - 1] + (uint64_t)grid->element->bytes;
}

PTO_COLD static inline void pto_check_window(pto_core *core, const pto_tile_type *type, int64_t top,
                                             int64_t left, int64_t rows, int64_t cols)
{
    if (top < 0 || left < 0 || rows > type->rows - top || cols > type->cols - left)
        pto_fail(core, PTO_OUT_OF_RANGE,
                 "a window of %lld by %lld at row %lld, column %lld is out of range: "
                 "the tile holds %lld by %lld",
                 (long long)rows, (long long)cols, (long long)top, (long long)left,
                 (long long)type->rows, (long long)type->cols);
}

static inline void pto_list_tile_offsets(uint64_t *offsets, const pto_tile *tile, bool of_rows,
                                         int64_t first, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        offsets[i] = pto_tile_offset(tile, of_rows, first + i);
}

PTO_COLD static inline pto_grid pto_open_window(pto_core *core, pto_event_kind kind,
                                                const pto_tile *tile, int64_t top, int64_t left,
                                                int64_t rows, int64_t cols)
{
    const pto_tile_type *type = tile->type;
    if (rows <= 0 || cols <= 0)
        return pto_new_grid(core, type->element, pto_least(rows, type->rows),
                            pto_least(cols, type->cols));
    pto_check_window(core, type, top, left, tile->repeats_row ? 1 : rows,
                     tile->repeats_col ? 1 : cols);
    pto_grid grid = pto_new_grid(core, type->element, rows, cols);
    pto_list_tile_offsets(grid.row, tile, true, top, tile->repeats_row ? 0 : rows);
    pto_list_tile_offsets(grid.col, tile, false, left, tile->repeats_col ? 0 : cols);
    if ((int64_t)pto_span(&grid) > tile->room)
        pto_fail(core, PTO_OUT_OF_RANGE, "a subview or slot is out of range of its allocation");
    pto_event access =
        pto_on_chip(core, kind, type->space, tile->subblock, tile->address, pto_span(&grid));
    grid.base = access.address + tile->address;
    if (pto_observed(core)) {
        pto_grid touched = grid;
        touched.cols = tile->repeats_col ? 1 : cols;
        pto_report(core, touched, access);
    }
    return grid;
}

/* The valid region of a tile that the op writes. */
PTO_COLD static inline pto_grid pto_output(pto_core *core, const pto_tile *tile)
{
    return pto_open_window(core, PTO_WRITE, tile, 0, 0, tile->rows, tile->cols);
}

/* An op acts as if it read all before it wrote, so it reads a copy. */
PTO_COLD static inline pto_grid pto_snapshot(pto_core *core, pto_grid grid)
{
    uint64_t span = pto_span(&grid);
    void *copy = pto_scratch(core, (int64_t)span, 1);
    if (span)
        memcpy(copy, pto_host(grid.base), (size_t)span);
    grid.base = (uintptr_t)copy;
    return grid;
}

/* The top left of a tile or scalar that the op reads. */
PTO_COLD static inline pto_grid pto_input(pto_core *core, const pto_tile *tile, int64_t rows,
                                          int64_t cols)
{
    if (tile->type)
        return pto_snapshot(core, pto_open_window(core, PTO_READ, tile, 0, 0, rows, cols));
    pto_grid grid = pto_new_grid(core, &pto_ui64, rows, cols);
    grid.base = (uintptr_t)&tile->address;
    return grid;
}

PTO_COLD static inline pto_grid pto_valid_input(pto_core *core, const pto_tile *tile)
{
    return pto_input(core, tile, tile->rows, tile->cols);
}

/* `count` elements of a tile's storage from the offset `first` on, as one row. */
PTO_COLD static inline pto_grid pto_open_storage(pto_core *core, pto_event_kind kind, pto_tile tile,
                                                 const pto_element *element, int64_t first,
                                                 int64_t count)
{
    int64_t held = tile.room / element->bytes;
    if (count > 0 && (first < 0 || count > held - first))
        pto_fail(core, PTO_OUT_OF_RANGE,
                 "element %lld is out of range: the storage of the tile holds %lld",
                 (long long)(first < 0 || first > held ? first : first + count - 1),
                 (long long)held);
    pto_tile_type row = {element, tile.type->space, PTO_ND, 1, held, 1, 1, held, tile.room};
    tile.type = &row;
    return pto_open_window(core, kind, &tile, 0, first, 1, count);
}

/* All elements from a tile's first to its last. */
static inline int64_t pto_storage_count(pto_tile tile)
{
    const pto_tile_type *type = tile.type;
    uint64_t last = pto_tile_offset(&tile, true, type->rows - 1) +
                    pto_tile_offset(&tile, false, type->cols - 1);
    return pto_least((int64_t)last + type->element->bytes, tile.room) / type->element->bytes;
}

/* The axes of a view that make up the rows of a tile, as bits; the others make up its columns. */
enum { PTO_ND_ROW_AXES = 0xF, PTO_ALL_AXES = 0x1F };

PTO_COLD static inline int64_t pto_view_extent(const pto_view *view, int axes)
{
    int64_t extent = 1;
    for (int axis = 0; axis < PTO_RANK; axis++) {
        int64_t size = axes >> axis & 1 ? view->shape[axis] : 1;
        extent = size <= 0 ? 0 : extent > INT64_MAX / size ? INT64_MAX : extent * size;
    }
    return extent;
}

/* For an index below the extent of those axes. */
static inline uint64_t pto_view_offset(const pto_view *view, int axes, int64_t index)
{
    uint64_t offset = 0;
    for (int axis = PTO_RANK - 1; index && axis >= 0; axis--) {
        if (axes >> axis & 1) {
            int64_t above = index < view->shape[axis] ? 0 : index / view->shape[axis];
            offset += (uint64_t)(index - above * view->shape[axis]) * (uint64_t)view->stride[axis];
            index = above;
        }
    }
    return offset * (uint64_t)view->element->bytes;
}

static inline void pto_list_view_offsets(uint64_t *offsets, const pto_view *view, int axes,
                                         int64_t first, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        offsets[i] = pto_view_offset(view, axes, first + i);
}

/* For a window within the view. */
PTO_COLD static inline pto_grid pto_open_view(pto_core *core, pto_event_kind kind,
                                              const pto_view *view, int row_axes, int64_t top,
                                              int64_t left, int64_t rows, int64_t cols)
{
    pto_grid grid = pto_new_grid(core, view->element, rows, cols);
    pto_list_view_offsets(grid.row, view, row_axes, top, rows);
    pto_list_view_offsets(grid.col, view, ~row_axes, left, cols);
    grid.base = view->start.address;
    pto_report(
        core, grid,
        (pto_event){.kind = (uint8_t)kind, .space = PTO_GM, .id = (uint32_t)view->start.parameter});
    return grid;
}

/* The host address of the scalar `pointer[index]`. */
static inline void *pto_open_scalar(pto_core *core, pto_event_kind kind, pto_pointer pointer,
                                    int64_t index, size_t bytes)
{
    uint64_t address = pointer.address + (uint64_t)index * bytes;
    if (pointer.space == PTO_GM) {
        pto_access_global(core, kind, pointer.parameter, (uintptr_t)address, bytes, 1, 0);
        return pto_host(address);
    }
    pto_event access = pto_on_chip(core, kind, pointer.space, 0, address, bytes);
    PTO_LOG(core, .kind = access.kind, .space = access.space, .id = access.id, .address = address,
            .length = bytes, .count = 1);
    return pto_host(access.address + address);
}

static inline pto_bits pto_load_scalar(pto_core *core, pto_pointer pointer, int64_t index,
                                       size_t bytes)
{
    pto_bits bits = 0;
    memcpy(&bits, pto_open_scalar(core, PTO_READ, pointer, index, bytes), bytes);
    return bits;
}

static inline void pto_store_scalar(pto_core *core, pto_pointer pointer, int64_t index,
                                    size_t bytes, pto_bits bits)
{
    memcpy(pto_open_scalar(core, PTO_WRITE, pointer, index, bytes), &bits, bytes);
}

static inline pto_bits pto_get_value(pto_core *core, pto_tile a, int64_t offset)
{
    pto_grid x = pto_open_storage(core, PTO_READ, a, a.type->element, offset, 1);
    return pto_get(&x, 0, 0);
}

static inline void pto_set_value(pto_core *core, pto_tile dst, int64_t offset, pto_bits bits)
{
    pto_grid d = pto_open_storage(core, PTO_WRITE, dst, dst.type->element, offset, 1);
    pto_put(&d, 0, 0, bits);
}

/* Logs that the machine's op overwrites this scratch tile. */
static inline void pto_clobber(pto_core *core, pto_tile scratch)
{
    pto_output(core, &scratch);
}

static inline int64_t pto_array_index(pto_core *core, uint32_t site, int64_t index, int64_t extent)
{
    core->site = site;
    if (index < 0 || index >= extent)
        pto_fail(core, PTO_OUT_OF_RANGE, "index %lld is out of range: the array has %lld there",
                 (long long)index, (long long)extent);
    return index;
}

#define PTO_EACH(r, c, grid)                  \
    for (int64_t r = 0; r < (grid).rows; r++) \
        for (int64_t c = 0; c < (grid).cols; c++)

#endif
