"""The tracks' tables by group, animal and film, and the short one that people read."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from cellabc.inference.verdict import Verdict
from cellabc.report.readable import Section, Tabulated, format_level, interval, number
from cellabc.report.verdicts import joined, with_verdicts
from cellabc.report.walk_tables import QUOTED
from cellabc.statistics.estimates import Estimate
from cellabc.tracks.contrasts import get_unit
from cellabc.tracks.drift import Source
from cellabc.tracks.estimates import describe_estimate, directions
from cellabc.tracks.groups import Group
from cellabc.tracks.measures import MEASURES
from cellabc.tracks.windows import ALL

DRIFT_SOURCES = {
    Source.RESTING_CELLS: "measured on resting cells",
    Source.GEOMETRY: "told from attraction by the cells round the wound",
    Source.NOTHING: "the cells' mean step; nothing tells drift from attraction, so it stays in",
}
GROUPS_NOTE = (
    "Means over animals, with {level} intervals. Bias is the pull towards the wound in each step, and is "
    "negative for repulsion; persistence is how much of a step's course carries over to the next."
)
DIRECTIONS_NOTE = (
    "Cells with no wound. The direction is in degrees from the x axis towards the y axis, and the strength "
    "runs from 0 to 1. A small p says that it is no accident, but not whether it is drift or attraction."
)


def stacked(tables: Mapping[Group, pd.DataFrame]) -> pd.DataFrame:
    """The groups' tables as one, each row with its group's names."""
    table = pd.concat(
        own.assign(group=group.label, cell_type=group.cell_type, condition=group.condition, data=group.data)
        for group, own in tables.items()
    )
    first = ["group", "cell_type", "condition"]
    return table[[*first, *table.columns.drop([*first, "data"]), "data"]].reset_index(drop=True)


def with_intervals(table: pd.DataFrame, group: Group, confidence_level: float) -> pd.DataFrame:
    """One of a `Summary`'s tables, with each row's unit, sd and intervals."""
    rows = [
        {"unit": get_unit(name, group)} | describe_estimate(Estimate(*estimate), name, confidence_level)
        for name, *estimate in table[["parameter", *Estimate._fields]].itertuples(index=False)
    ]
    labels = table.loc[:, :"parameter"]
    return labels.join(pd.DataFrame(rows)).join(table.loc[:, "tracks":].drop(columns="drift_remains"))


def drift_words(drift: Mapping[str, Any], remove_drift: bool) -> str:
    words = DRIFT_SOURCES[Source(drift["source"])]
    if drift["source"] == Source.NOTHING:
        return words
    if not remove_drift:
        return f"{words}; left in, as the settings ask"
    return f"{words}; " + ("removed" if drift["subtracted"] else "cannot be told from 0, and is allowed for")


def film_table(records: Sequence[Mapping[str, Any]], group: Group, remove_drift: bool) -> pd.DataFrame:
    rows = [
        {
            name: film[name]
            for name in ("file", "film", "animal", "dimensions", "min_step_um", "position_error_um")
        }
        | {"synthetic": group.synthetic}
        | {f"drift_{axis}_um": film["drift"][axis] for axis in "xyz"}
        | {"drift": drift_words(film["drift"], remove_drift), "drift_removed": film["drift"]["subtracted"]}
        for film in records
    ]
    return pd.DataFrame(rows).join(pd.DataFrame([film["counts"] for film in records], dtype="Int64"))


def direction_table(cells: pd.DataFrame) -> pd.DataFrame:
    columns = ["animal", "direction_deg", "strength", "p_value", "replicates"]
    return pd.DataFrame(list(directions(cells)), columns=columns)


def tabulate_tracks(
    groups: pd.DataFrame, films: pd.DataFrame, common: pd.DataFrame, confidence_level: float
) -> Tabulated:
    """From `group_table`, and the stacked tables of films and directions."""
    whole = groups[groups["window"] == ALL]
    others = whole[(whole["period"] == ALL) & ~whole["parameter"].isin(QUOTED)]
    drifts = {
        "Group": films["group"],
        "Animal": films["animal"],
        "Minimum step (µm)": films["min_step_um"].map("{:.2g}".format),
        "Position error (µm)": films["position_error_um"].map("{:.2f}".format),
        "Drift in a step (µm)": [
            f"{x:z.2f}, {y:z.2f}" for x, y in films[["drift_x_um", "drift_y_um"]].to_numpy()
        ],
        "The drift is": films["drift"],
        "data": films["data"],
    }
    headings = {
        "Group": common["group"],
        "Animal": common["animal"],
        "Direction (°)": [number(value, ".0f") for value in common["direction_deg"]],
        "Strength": [number(value, ".2f") for value in common["strength"]],
        "p": [number(value, ".2g") for value in common["p_value"]],
        "Replicates": common["replicates"],
        "data": common["data"],
    }
    sections = [
        Section(
            "Bias, persistence and speed",
            GROUPS_NOTE.format(level=format_level(confidence_level)),
            _across(whole[whole["parameter"].isin(QUOTED)], True),
        ),
        Section("Other measures", "Over the whole film.", _across(others, False)),
        Section("Common direction", DIRECTIONS_NOTE, pd.DataFrame(headings)),
        Section("Films", "Drift is along x and y.", pd.DataFrame(drifts)),
    ]
    return Tabulated("Tracks", with_verdicts(groups).drop(columns="doubts"), sections)


def _across(table: pd.DataFrame, with_verdict: bool) -> pd.DataFrame:
    """A row for each group and period, and a column for each measure."""
    rows, ends = [], []
    for (group, period), own in table.groupby(["group", "period"], sort=False):
        row, verdicts = {"Group": group, "Period": period, "Animals": own["animals"].max()}, {}
        for each in own.astype(dict.fromkeys(("mean", "ci_low", "ci_high"), float)).to_dict("records"):
            label = MEASURES[each["parameter"]].label
            heading = f"{label} ({each['unit']})" if each["unit"] else label
            row[heading] = interval(each["mean"], each["ci_low"], each["ci_high"])
            verdicts[each["parameter"]] = Verdict.from_json(each["doubts"])
        rows.append(row)
        ends.append({"Verdict": joined(verdicts)} if with_verdict else {})
        ends[-1]["data"] = own["data"].iloc[0]
    return pd.DataFrame(rows).join(pd.DataFrame(ends))
