/* Flags that act only beside another flag or setting. */
#pragma once

#include "cli/support/command.h"

/** Refuses the first flag that cannot act. A preset's lines are no flags, but they meet needs. */
bool cli_check_needs(const cli_args *args, GError **error);
