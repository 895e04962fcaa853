"""Which group of wells is the control of each, for readouts and fits. The Snakefile imports this."""

from collections.abc import Iterable
from typing import Any

from cellabc.inputs.batches import rows_by


def select_controls(labels: Iterable[Any], control: str | None) -> dict[str, str]:
    """Map each group to its control at the same assay and density. `labels` are `Labels`, in sheet order.

    That is the treatment named `control`. Without one it is the dose 0 of the group's own curve, or else
    the sheet's first treatment that has no dose above 0.
    """
    groups = list({row.group: row for row in labels}.values())
    treatments = list(dict.fromkeys(row.treatment for row in groups))
    controls = {}
    for rows in rows_by(groups, lambda row: (row.assay, row.cells_seeded or 0)).values():
        ranked = sorted(rows, key=lambda row: (_is_dosed(row), treatments.index(row.treatment)))
        default = next((row.group for row in ranked if control in (None, row.treatment)), None)
        untreated = {row.curve: row.group for row in reversed(rows) if row.dose == 0 and not control}
        for row in rows:
            if reference := untreated.get(row.curve, default) if _is_dosed(row) else default:
                controls[row.group] = reference
    return controls


def _is_dosed(row: Any) -> bool:
    return bool((row.dose or 0) > 0)
