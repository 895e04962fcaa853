"""The random variables that wells share, as one vector: batch effects, interactions, and discrepancies."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from cellabc.inference.arrays import Floats
from cellabc.inference.experiment import Experiment, Family, Well
from cellabc.inference.factors import Factors
from cellabc.simd import Singles


class BatchEffect(NamedTuple):
    """`effect` indexes the experiment's effects. It acts on every `unknown` if that is "", or on that one."""

    batch: str
    effect: int
    unknown: str = ""


class FamilyMapping(NamedTuple):
    """Which latent variables make up the local ones of well_kernel.py, in each of a family's wells.

    sources, targets: (wells, pairs) as `reduce_family` takes them. The constant's target follows the latent
        variables.
    matrix: (wells, local variables before the constant, latent variables). Without discrepancies its rows are
        those of the varying inputs alone.
    """

    sources: NDArray[np.int64]
    targets: NDArray[np.int64]
    matrix: Singles


class LatentVariables:
    """The `batch_effects` come first, and then the experiment's discrepancies."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self._effect_pairs = [self._list_batch_effects(well) for well in experiment.wells]
        self.batch_effects = list(
            dict.fromkeys(effect for pairs in self._effect_pairs for _, effect in pairs)
        )
        self.prior_precision = np.ascontiguousarray(
            block_diag(np.eye(len(self.batch_effects)), np.linalg.inv(experiment.discrepancies.correlation)),
            np.float32,
        )
        self._mappings = {
            (family, has_discrepancies): self._map_family(family, has_discrepancies)
            for family in experiment.families
            for has_discrepancies in (False, True)
        }

    def count_variables(self, has_discrepancies: bool) -> int:
        return len(self.prior_precision if has_discrepancies else self.batch_effects)

    def get_mapping(self, family: Family, has_discrepancies: bool) -> FamilyMapping:
        return self._mappings[family, has_discrepancies]

    def compute_sds(self, factors: Factors) -> Floats:
        """Return the (variables, particles) sds by which their standard scores are multiplied."""
        batch_sds, interaction_sds = factors.batch_sds, factors.interaction_sds
        sds = np.tile(factors.discrepancy, (len(self.prior_precision), 1))
        for index, (_, effect, unknown) in enumerate(self.batch_effects):
            sds[index] = (interaction_sds if unknown else batch_sds)[:, effect]
        return sds

    def _list_batch_effects(self, well: Well) -> list[tuple[int, BatchEffect]]:
        """Pair each of the well's varying inputs, by its index among those, with the effects on it."""
        experiment, names, pairs = self.experiment, list(well.setup.inputs), []
        loadings = experiment.loadings(well.setup)
        for index, column in enumerate(well.setup.varying):
            effect = int(loadings[:, column].argmax())
            if experiment.effects[effect].batch_sd:
                pairs.append((index, BatchEffect(well.batch, effect)))
            if names[column] in experiment.interacting_unknowns:
                pairs.append((index, BatchEffect(well.batch, effect, names[column])))
        return pairs

    def _map_family(self, family: Family, has_discrepancies: bool) -> FamilyMapping:
        summary_count, varying_count = len(family.setups[0].summaries), len(family.setups[0].varying)
        shape = (
            len(family.wells),
            summary_count + varying_count + 1,
            self.count_variables(has_discrepancies) + 1,
        )
        matrix = np.zeros(shape, np.float32)
        matrix[:, -1, -1] = 1
        for links, well in zip(matrix, family.wells, strict=True):
            for index, effect in self._effect_pairs[well]:
                links[summary_count + index, self.batch_effects.index(effect)] = 1
            shared = self.experiment.discrepancies.indices[self.experiment.wells[well].setup]
            rows = np.flatnonzero((shared >= 0) & has_discrepancies)
            links[rows, len(self.batch_effects) + shared[rows]] = 1
        targets, sources = pairs = np.full((2, len(matrix), int(matrix.sum(axis=(1, 2)).max())), -1)
        for well, links in enumerate(matrix):
            pairs[:, well, : int(links.sum())] = np.nonzero(links.T)
        first = 0 if matrix[:, :summary_count].any() else summary_count
        return FamilyMapping(sources, targets, matrix[:, first:-1, :-1].copy())
