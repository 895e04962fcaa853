"""The geometry that `simulate_colony` takes."""

from cellabc.inputs.geometry import Barrier, Scale

__all__ = ["Barrier", "Scale"]
