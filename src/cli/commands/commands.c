/* The subcommands, in the order that the help lists them. */
#include "cli/support/command.h"

extern const cli_command cli_replay;
extern const cli_command cli_inspect;
extern const cli_command cli_tune;
extern const cli_command cli_compact;
extern const cli_command cli_convert;
extern const cli_command cli_info;
extern const cli_command cli_plan;
extern const cli_command cli_doctor;
extern const cli_command cli_bench;
extern const cli_command cli_pairsum;
extern const cli_command cli_lattice;

const cli_command *const cli_commands[] = {
    &cli_replay, &cli_inspect, &cli_tune,  &cli_compact, &cli_convert, &cli_info,
    &cli_plan,   &cli_doctor,  &cli_bench, &cli_pairsum, &cli_lattice, NULL,
};
