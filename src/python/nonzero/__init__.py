"""Ordered lists of the samples that matter, from arrays on the host or on a CUDA device."""

from ._blobs import blobs, plan_blobs, row_centroids
from ._compactor import Compactor, compact
from ._device import DeviceArray
from ._geometry import Geometry
from ._library import Error, lib
from ._plan import Plan, PlanItem, plan
from ._processor import Backend, Fallback, Processor
from ._recording import DamageWarning, read
from ._reductions import lattice_scores, pair_sum, plan_lattice_scores, plan_pair_sum
from ._results import Blobs, Points, Record

__version__: str = lib.nz_version().decode()
del lib

__all__ = [
    "Backend",
    "Blobs",
    "Compactor",
    "DamageWarning",
    "DeviceArray",
    "Error",
    "Fallback",
    "Geometry",
    "Plan",
    "PlanItem",
    "Points",
    "Processor",
    "Record",
    "blobs",
    "compact",
    "lattice_scores",
    "pair_sum",
    "plan",
    "plan_blobs",
    "plan_lattice_scores",
    "plan_pair_sum",
    "read",
    "row_centroids",
]

# Pickles and tracebacks name a class by its module, and the private ones may be renamed.
for _name in __all__:
    globals()[_name].__module__ = __name__
