"""Ordered lists of the samples that matter, from arrays on the host or on a CUDA device."""

from ._blobs import blobs, row_centroids
from ._compactor import Compactor, compact
from ._device import DeviceArray
from ._library import Error, lib
from ._plan import Plan, PlanItem, plan
from ._recording import DamageWarning, Record, read
from ._reductions import lattice_scores, pair_sum
from ._results import Blobs, Points

__version__: str = lib.nz_version().decode()
del lib

__all__ = [
    "Blobs",
    "Compactor",
    "DamageWarning",
    "DeviceArray",
    "Error",
    "Plan",
    "PlanItem",
    "Points",
    "Record",
    "blobs",
    "compact",
    "lattice_scores",
    "pair_sum",
    "plan",
    "read",
    "row_centroids",
]
