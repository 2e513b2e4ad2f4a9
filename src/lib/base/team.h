/* Worker threads that help the calling thread through numbered pieces of work, and then sleep. */
#pragma once

#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define NZ_MAX_THREADS 256

typedef struct nz_team nz_team;

typedef struct nz_member {
    nz_team *team;
    pthread_t thread;
    uint32_t index;      /* 0 is the calling thread */
    uint32_t late_turns; /* in a row, that it had to sleep for */
    uint32_t claim;      /* the piece that it does next */
    bool has_claim;
    char apart[64]; /* keeps the next member off this one's cache line */
} nz_member;

typedef void nz_task(void *context, nz_member *member, uint32_t piece);

struct nz_team {
    /* Each on its own cache line, since every piece writes them. */
    _Alignas(64) _Atomic uint32_t next_piece;
    _Alignas(64) _Atomic uint64_t turn; /* the piece whose turn it is, above the sum so far */
    _Atomic uint32_t sleepers;          /* on `progress` */

    _Alignas(64) pthread_mutex_t lock;
    pthread_cond_t work, progress;
    _Atomic uint64_t helpers; /* workers that are starting, or inside the task */
    uint64_t round;
    bool is_open, is_stopping;
    nz_task *task;
    void *context;
    uint32_t piece_count;
    fenv_t float_mode; /* the caller's, so that every thread rounds alike */

    uint32_t size; /* with the calling thread */
    nz_member *members;
};

/* Returns 0, or the errno for which it has fewer than `size` members. Stop it either way. */
int nz_team_start(nz_team *team, nz_member *members, uint32_t size);
void nz_team_stop(nz_team *team);

/* Runs every piece, starting them in order. Returns the sum given to nz_team_end_turn(). */
uint32_t nz_team_run(nz_team *team, nz_task *task, void *context, uint32_t piece_count);

/* For every piece of a task or for none: waits for the earlier pieces, and returns their sum. */
uint32_t nz_team_await_turn(nz_member *member, uint32_t piece);
/* Adds `amount` to the sum, and lets the next piece go on. */
void nz_team_end_turn(nz_member *member, uint32_t amount);

/* For a task: takes the member's next piece early, to prefetch it. It may be beyond the last. */
uint32_t nz_team_claim_next(nz_member *member);
