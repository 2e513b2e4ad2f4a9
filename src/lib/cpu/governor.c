#include "lib/cpu/governor.h"

/* A shorter frame is over before a worker has woken. */
#define LEAST_SHARED_NS 80000
#define LONGEST_PENALTY 256
/* How often one thread is timed again while the team wins; and how soon, the first time. */
#define TEAM_STREAK 128
#define FIRST_TEAM_STREAK 2

bool nz_governor_wants_team(const nz_governor *governor)
{
    if (governor->solo_ns == 0)
        return governor->team_frames < FIRST_TEAM_STREAK;
    return governor->solo_frames == 0 && governor->solo_ns >= LEAST_SHARED_NS &&
           governor->team_frames < TEAM_STREAK;
}

void nz_governor_record(nz_governor *governor, bool used_team, uint64_t elapsed_ns)
{
    if (!used_team) {
        governor->solo_ns = elapsed_ns ? elapsed_ns : 1;
        governor->solo_frames -= governor->solo_frames > 0;
        governor->team_frames = 0;
        return;
    }
    governor->team_frames++;
    if (governor->solo_ns == 0 || elapsed_ns < governor->solo_ns) {
        governor->penalty /= 2;
        return;
    }
    /* Sit out for longer at each loss, and for long enough that the time lost stays small. */
    uint64_t frames_lost = elapsed_ns / governor->solo_ns - 1;
    uint64_t penalty = 2 * (uint64_t)governor->penalty + 1 + 16 * frames_lost;
    governor->penalty = penalty < LONGEST_PENALTY ? (uint32_t)penalty : LONGEST_PENALTY;
    governor->solo_frames = governor->penalty;
}
