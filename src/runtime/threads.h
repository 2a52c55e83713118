/* Cores that run at the same time. Each is a POSIX thread, and they pass one baton in a fixed
 * order, so a run is deterministic and no other lock is needed. */
#ifndef PTO_THREADS_H
#define PTO_THREADS_H

#include <pthread.h>

#include "runtime/cores.h"

typedef struct {
    pthread_t thread;
    pthread_cond_t turn;
    bool alive;
} pto_seat;

/* Whoever holds the baton holds the lock. */
typedef struct {
    pthread_mutex_t lock;
    pto_seat *seats;
    size_t holder;
} pto_baton;

PTO_COLD static inline void pto_pass_baton(pto_run *run)
{
    pto_baton *baton = run->scheduler;
    for (size_t tried = 0; tried < run->core_count; tried++) {
        baton->holder = (baton->holder + 1) % run->core_count;
        if (baton->seats[baton->holder].alive)
            break;
    }
    pthread_cond_signal(&baton->seats[baton->holder].turn);
}

PTO_COLD static inline pto_seat *pto_await_baton(const pto_core *core)
{
    pto_baton *baton = core->run->scheduler;
    size_t place = (size_t)(core - core->run->cores);
    while (baton->holder != place)
        pthread_cond_wait(&baton->seats[place].turn, &baton->lock);
    return &baton->seats[place];
}

PTO_COLD static inline void pto_yield_baton(pto_core *core)
{
    pto_pass_baton(core->run);
    pto_await_baton(core);
}

PTO_COLD static inline void *pto_core_thread(void *argument)
{
    pto_core *core = argument;
    pto_baton *baton = core->run->scheduler;
    pthread_mutex_lock(&baton->lock);
    pto_seat *seat = pto_await_baton(core);
    pto_run_core(core);
    seat->alive = false;
    pto_pass_baton(core->run);
    pthread_mutex_unlock(&baton->lock);
    return NULL;
}

/* Returns how many it could start. A kernel's frame at -O0 outgrows some systems' default stack. */
PTO_COLD static inline size_t pto_start_threads(pto_run *run, pto_seat *seats)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, ((size_t)8 << 20) + run->program->frame_bytes);
    size_t started = 0;
    for (; started < run->core_count; started++) {
        pto_seat *seat = &seats[started];
        pthread_cond_init(&seat->turn, NULL);
        seat->alive =
            !pthread_create(&seat->thread, &attributes, pto_core_thread, &run->cores[started]);
        if (!seat->alive) {
            pthread_cond_destroy(&seat->turn);
            pto_note(run, 0, "cannot start a thread for each of %zu cores", run->core_count);
            run->status = PTO_NO_RESOURCES;
            break;
        }
    }
    pthread_attr_destroy(&attributes);
    return started;
}

PTO_COLD static inline void pto_execute_together(pto_run *run)
{
    pto_baton baton = {.seats = pto_allocate(run, run->core_count, sizeof(pto_seat))};
    if (!baton.seats)
        return;
    run->scheduler = &baton;
    run->yield = pto_yield_baton;
    pthread_mutex_init(&baton.lock, NULL);
    pthread_mutex_lock(&baton.lock);
    size_t started = pto_start_threads(run, baton.seats);
    pthread_mutex_unlock(&baton.lock);
    for (size_t i = 0; i < started; i++)
        pthread_join(baton.seats[i].thread, NULL);
    for (size_t i = 0; i < started; i++)
        pthread_cond_destroy(&baton.seats[i].turn);
    pthread_mutex_destroy(&baton.lock);
    free(baton.seats);
    run->scheduler = NULL;
}

/* For any program. Its blocks run one after another unless they wait for one another. */
PTO_COLD static inline int pto_launch_together(const pto_program *program, void *const *arguments,
                                               const pto_launch *launch, bool blocks_synchronise)
{
    return pto_launch_with(program, arguments, launch, blocks_synchronise, pto_execute_together);
}

#endif
