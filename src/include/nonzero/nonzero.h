/* All of libnonzero. */
#ifndef NONZERO_NONZERO_H
#define NONZERO_NONZERO_H

#include <nonzero/compactor.h>
#include <nonzero/device.h>
#include <nonzero/image.h>
#include <nonzero/plan.h>
#include <nonzero/points.h>
#include <nonzero/record.h>
#include <nonzero/settings.h>
#include <nonzero/status.h>

#endif
