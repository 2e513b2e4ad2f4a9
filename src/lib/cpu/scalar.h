/* The plain reference. It defines the answer that every other path must match. */
#pragma once

#include "lib/cpu/passes.h"

/* Their `self` is unused. */
extern const nz_passes nz_scalar_passes;
