/* The command's allocator. Taking fresh pages one fault at a time is a quarter of what a
 * compilation costs, so it asks for them in bulk where the system can. */
#ifndef PTOCC_CLI_PAGES_H
#define PTOCC_CLI_PAGES_H

#include <stddef.h>

void *pages_allocate(void *user, size_t size);
void pages_release(void *user, void *block);

#endif
