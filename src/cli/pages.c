#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for madvise */
#include "cli/pages.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 4 << 10, HUGE_PAGE = 2 << 20 };

/* Most compilations fit here, where no page goes to a header of malloc's and no call moves the end
 * of the heap. These pages are given out once. */
#ifndef FIRST_PAGES
#define FIRST_PAGES 256
#endif
static alignas(PAGE) char first_pages[FIRST_PAGES * PAGE];
static size_t first_bytes_left = sizeof first_pages; /* not 0, whose page would fault twice */

static void *take_pages(size_t size)
{
    void *block = first_pages + sizeof first_pages - first_bytes_left;
    if (size <= first_bytes_left) {
        first_bytes_left -= (size + PAGE - 1) / PAGE * PAGE;
        return block;
    }
    return posix_memalign(&block, size < HUGE_PAGE ? PAGE : HUGE_PAGE, size) == 0 ? block : NULL;
}

void *pages_allocate(void *user, size_t size)
{
    (void)user;
    if (size < PAGE)
        return malloc(size);
    void *block = take_pages(size);
#ifdef MADV_POPULATE_WRITE
    if (block)
        madvise(block, size, size < HUGE_PAGE ? MADV_POPULATE_WRITE : MADV_HUGEPAGE);
#endif
    return block;
}

void pages_release(void *user, void *block)
{
    (void)user;
    if ((uintptr_t)block - (uintptr_t)first_pages >= sizeof first_pages)
        free(block);
}
