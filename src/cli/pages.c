#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for madvise */
#include "cli/pages.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 4 << 10, HUGE_PAGE = 2 << 20 };

void *pages_allocate(void *user, size_t size)
{
    (void)user;
    if (size < PAGE)
        return malloc(size);
    void *block;
    if (posix_memalign(&block, size < HUGE_PAGE ? PAGE : HUGE_PAGE, size) != 0)
        return NULL;
#ifdef MADV_POPULATE_WRITE
    madvise(block, size, size < HUGE_PAGE ? MADV_POPULATE_WRITE : MADV_HUGEPAGE);
#endif
    return block;
}

void pages_release(void *user, void *block)
{
    (void)user;
    free(block);
}
