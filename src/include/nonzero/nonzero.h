/* All of libnonzero. */
#ifndef NONZERO_NONZERO_H
#define NONZERO_NONZERO_H

#include <nonzero/blobs.h>
#include <nonzero/compactor.h>
#include <nonzero/device.h>
#include <nonzero/egl.h>
#include <nonzero/geometry.h>
#include <nonzero/hints.h>
#include <nonzero/image.h>
#include <nonzero/lattice.h>
#include <nonzero/pairsum.h>
#include <nonzero/plan.h>
#include <nonzero/points.h>
#include <nonzero/processor.h>
#include <nonzero/record.h>
#include <nonzero/reduction.h>
#include <nonzero/settings.h>
#include <nonzero/splitter.h>
#include <nonzero/status.h>

#endif
