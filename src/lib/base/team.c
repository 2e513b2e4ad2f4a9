#include "lib/base/team.h"

#include "lib/base/clock.h"

#include <signal.h>

/* Longer than waking a thread takes, or one sleeper would send the next to sleep in its turn. */
#define SPIN_NS 100000
/* A worker that keeps sleeping for its turn shares a core, and does best to leave the task. */
#define MOST_LATE_TURNS 2

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static bool has_reached(_Atomic uint64_t *word, uint32_t shift, uint64_t wanted)
{
    return atomic_load(word) >> shift == wanted;
}

/* Waits until *word >> shift is `wanted`, and returns whether it had to sleep. */
static bool await(nz_team *team, _Atomic uint64_t *word, uint32_t shift, uint64_t wanted)
{
    for (uint64_t deadline = 0, now = 0; now <= deadline; now = nz_clock_ns()) {
        for (int i = 0; i < 64; i++, relax())
            if (has_reached(word, shift, wanted))
                return false;
        deadline = deadline ? deadline : nz_clock_ns() + SPIN_NS;
    }
    pthread_mutex_lock(&team->lock);
    atomic_fetch_add(&team->sleepers, 1);
    while (!has_reached(word, shift, wanted))
        pthread_cond_wait(&team->progress, &team->lock);
    atomic_fetch_sub(&team->sleepers, 1);
    pthread_mutex_unlock(&team->lock);
    return true;
}

/* Follows each change to a word that await() watches. */
static void announce(nz_team *team)
{
    if (atomic_load(&team->sleepers) == 0)
        return;
    /* A sleeper holds the lock from counting itself until it waits. */
    pthread_mutex_lock(&team->lock);
    pthread_mutex_unlock(&team->lock);
    pthread_cond_broadcast(&team->progress);
}

uint32_t nz_team_await_turn(nz_member *member, uint32_t piece)
{
    nz_team *team = member->team;
    if (await(team, &team->turn, 32, piece))
        member->late_turns++;
    else if (member->late_turns)
        member->late_turns = 0;
    return (uint32_t)atomic_load(&team->turn);
}

void nz_team_end_turn(nz_member *member, uint32_t amount)
{
    atomic_fetch_add(&member->team->turn, (1ULL << 32) + amount);
    announce(member->team);
}

uint32_t nz_team_claim_next(nz_member *member)
{
    nz_team *team = member->team;
    if (!member->has_claim) {
        bool leaves = member->index > 0 && member->late_turns >= MOST_LATE_TURNS;
        member->claim = leaves ? team->piece_count : atomic_fetch_add(&team->next_piece, 1);
        member->has_claim = true;
    }
    return member->claim;
}

static void take_pieces(nz_member *member)
{
    nz_team *team = member->team;
    member->late_turns = 0;
    member->has_claim = false;
    for (uint32_t piece; (piece = nz_team_claim_next(member)) < team->piece_count;) {
        member->has_claim = false;
        team->task(team->context, member, piece);
    }
}

/* Sleeps until there is a round that it has not seen. Returns false when the team stops. */
static bool join_round(nz_team *team, uint64_t *seen)
{
    pthread_mutex_lock(&team->lock);
    while (!team->is_stopping && !(team->is_open && team->round != *seen))
        pthread_cond_wait(&team->work, &team->lock);
    bool joins = !team->is_stopping;
    *seen = team->round;
    atomic_fetch_add(&team->helpers, joins);
    pthread_mutex_unlock(&team->lock);
    return joins;
}

static void report_idle(nz_team *team)
{
    atomic_fetch_sub(&team->helpers, 1);
    announce(team);
}

static void *run_worker(void *argument)
{
    nz_member *member = argument;
    nz_team *team = member->team;
    pthread_setname_np(pthread_self(), "nonzero");
    report_idle(team);
    for (uint64_t seen = 0; join_round(team, &seen);) {
        (void)fesetenv(&team->float_mode);
        take_pieces(member);
        report_idle(team);
    }
    return NULL;
}

uint32_t nz_team_run(nz_team *team, nz_task *task, void *context, uint32_t piece_count)
{
    pthread_mutex_lock(&team->lock);
    (void)fegetenv(&team->float_mode);
    team->task = task;
    team->context = context;
    team->piece_count = piece_count;
    atomic_store(&team->next_piece, 0);
    atomic_store(&team->turn, 0);
    team->round++;
    team->is_open = true;
    pthread_mutex_unlock(&team->lock);
    pthread_cond_broadcast(&team->work);

    /* The caller starts at once, and never waits for a worker that has not woken. */
    take_pieces(&team->members[0]);
    pthread_mutex_lock(&team->lock);
    team->is_open = false;
    pthread_mutex_unlock(&team->lock);
    await(team, &team->helpers, 0, 0);
    return (uint32_t)atomic_load(&team->turn);
}

int nz_team_start(nz_team *team, nz_member *members, uint32_t size)
{
    *team = (nz_team){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .work = PTHREAD_COND_INITIALIZER,
        .progress = PTHREAD_COND_INITIALIZER,
        .size = 1,
        .members = members,
    };
    members[0] = (nz_member){.team = team};

    /* Workers inherit this mask. Faults stay open: blocked, they would skip the host's handlers. */
    sigset_t blocked, original;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &original);
    int error = 0;
    while (team->size < size && !error) {
        nz_member *member = &members[team->size];
        *member = (nz_member){.team = team, .index = team->size};
        error = pthread_create(&member->thread, NULL, run_worker, member);
        team->size += !error;
    }
    pthread_sigmask(SIG_SETMASK, &original, NULL);

    /* A thread that is still starting may hold an allocator's lock, which a fork would copy. */
    atomic_fetch_add(&team->helpers, team->size - 1);
    await(team, &team->helpers, 0, 0);
    return error;
}

void nz_team_stop(nz_team *team)
{
    pthread_mutex_lock(&team->lock);
    team->is_stopping = true;
    pthread_mutex_unlock(&team->lock);
    pthread_cond_broadcast(&team->work);
    for (uint32_t i = 1; i < team->size; i++)
        pthread_join(team->members[i].thread, NULL);
    pthread_cond_destroy(&team->progress);
    pthread_cond_destroy(&team->work);
    pthread_mutex_destroy(&team->lock);
}
