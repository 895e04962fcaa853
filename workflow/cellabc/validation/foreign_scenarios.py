"""Synthetic wells that the fitted model did not make. The Snakefile imports this: keep it light."""

from math import ceil
from typing import NamedTuple

WELL_COUNTS = (3, 12)
type Range = tuple[float, float]


class Foreign(NamedTuple):
    """How the cells behave and what is seen of them. All have unstated sizes and an open frame, and vary.

    generator: the name under which scenarios are pooled.
    crowding: as in the `lattice` model; for discs, the `inhibition` of `Discs`.
    as_profiles: seen as densities, and so fitted by the sheet; otherwise as cells, and fitted by the lattice.
    tested: the mechanisms of which a fit of three wells is asked, with whether the cells have them.
    """

    generator: str = "mixed"
    is_on_lattice: bool = True
    is_colony: bool = False
    delay_h: Range = (0, 0)
    adhesion: Range = (0, 0.5)
    motility: Range = (100, 600)
    division: Range = (0.02, 0.06)
    crowding: Range = (1, 1)
    loss: Range = (0, 0)
    as_profiles: bool = False
    tested: tuple[tuple[str, bool], ...] = ()


DISCS = Foreign(is_on_lattice=False, crowding=(0, 0))
PROFILES = Foreign(adhesion=(0, 0), as_profiles=True)
DEATH = {"generator": "death", "division": (0.045, 0.07), "loss": (0.005, 0.02)}
NET_LOSS = {"generator": "net loss", "division": (0.01, 0.025), "loss": (0.025, 0.045)}
FOREIGN_SCENARIOS = {
    "cell_sizes": Foreign(),
    "sudden_start": Foreign(delay_h=(2, 8)),
    "off_lattice": DISCS,
    "sudden_start_profiles": PROFILES._replace(delay_h=(0, 8)),
    "off_lattice_profiles": DISCS._replace(as_profiles=True),
    "no_mechanism": Foreign(
        adhesion=(0, 0), tested=(("q", False), ("lag", False), ("crowding", False), ("loss", False))
    ),
    "lag_and_adhesion": Foreign(delay_h=(8, 8), adhesion=(0.6, 0.6), tested=(("q", True), ("lag", True))),
    "crowding": Foreign(
        adhesion=(0, 0), division=(0.04, 0.06), crowding=(2, 2), tested=(("crowding", True),)
    ),
    "dying_cells": Foreign(
        adhesion=(0, 0), division=(0.002, 0.004), loss=(0.02, 0.02), tested=(("loss", True),)
    ),
    "no_pressure": PROFILES._replace(tested=(("pressure", False), ("lag", False))),
    "pressure": PROFILES._replace(adhesion=(-3, -3), motility=(20, 60), tested=(("pressure", True),)),
    "inhibited_discs": DISCS._replace(generator="contact inhibition", division=(0.04, 0.07), crowding=(1, 5)),
    "inhibited_profiles": PROFILES._replace(
        generator="contact inhibition", division=(0.04, 0.07), crowding=(1.5, 3)
    ),
    "death_discs": DISCS._replace(**DEATH),  # type: ignore[arg-type]
    "death_profiles": PROFILES._replace(**DEATH),  # type: ignore[arg-type]
    "net_loss_discs": DISCS._replace(**NET_LOSS),  # type: ignore[arg-type]
    "net_loss_profiles": PROFILES._replace(**NET_LOSS),  # type: ignore[arg-type]
    "colony_discs": DISCS._replace(generator="colonies", is_colony=True),
    "colony_profiles": PROFILES._replace(
        generator="colonies", is_colony=True, delay_h=(0, 4), crowding=(1, 2)
    ),
}


def count_pairs(name: str, experiments: int) -> int:
    """Return the scenario's part of a generator's `experiments`, in pairs: the same cells at two densities.

    A scenario that tests mechanisms costs several fits more, so it gets half a part.
    """
    generator = FOREIGN_SCENARIOS[name].generator
    parts = {
        key: 1 if scenario.tested else 2
        for key, scenario in FOREIGN_SCENARIOS.items()
        if scenario.generator == generator
    }
    return ceil(experiments / 2 * parts[name] / sum(parts.values()))
