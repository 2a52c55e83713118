/* What the two files that read types share. */
#ifndef PTOCC_SYNTAX_TYPE_READER_H
#define PTOCC_SYNTAX_TYPE_READER_H

#include "syntax/reader.h"

/* The parts of a type: read_type.c */
Suggestion suggestion_at(const Parser *p);
bool find_dtype(const Parser *p, DType *dtype); /* looks at the token, and leaves it */
bool read_element(Parser *p, DType *dtype);
bool read_space(Parser *p, Space *space);
bool at_extent(const Parser *p);
bool read_extent(Parser *p, int64_t *extent);
bool accept_times(Parser *p); /* the `x` of a shape */

/* What stands between the angle brackets, for a type whose kind is set: read_tile_type.c */
bool read_tile(Parser *p, Type *tile);
bool read_multi_tile(Parser *p, Type *type);

#endif
