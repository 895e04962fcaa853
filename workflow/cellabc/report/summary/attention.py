"""What needs the user's eye, each with what to do about it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from cellabc.inference.verdict import NO_RESULT, Status
from cellabc.inputs.batches import rows_by
from cellabc.report.summary import phrases
from cellabc.report.summary.embedding import small_overlay
from cellabc.report.summary.odd_wells import odd_wells
from cellabc.report.summary.phrases import format_html, format_name, join_phrases
from cellabc.report.summary.results import Results, Row, well_label
from cellabc.report.summary.topics import Branch, Topic
from cellabc.report.verdicts import Severity
from cellabc.study.closure import NO_GAP, OTHER_WINDOW
from cellabc.study.readout_contrasts import SOURCES
from cellabc.study.readout_means import with_common_times
from cellabc.tracks.windows import ALL

MOST_PICTURES, SIDE = 12, 520
DRIFT_REMEDY = (
    "Register the movies before tracking. Once they are, or if you know that nothing drifts, put "
    "<code>walk: {registered: true}</code> in the config."
)
MISFITS = Status.UNLIKE_ANY, Status.POOR_FIT


class Picture(NamedTuple):
    image: str
    caption: str


class Item(NamedTuple):
    """`details` are folded away."""

    severity: Severity
    text: Markup
    remedy: Markup
    pictures: Sequence[Picture] = ()
    details: Sequence[str] = ()


def failed_names(results: Results) -> Markup:
    labels = (failure.get("condition") or failure["analysis"] for failure in results.failed)
    return join_phrases(format_name(results.name(label)) for label in labels)


def attention(results: Results, topics: Sequence[Topic]) -> list[Item]:
    return [
        *_failures(results),
        *_flagged_images(results),
        *_list_missing_images(results),
        *_list_uncompared_wells(results),
        *_wells(results, [topic for topic in topics if topic.branch == Branch.READOUTS]),
        *_drift(results),
        *_poor_fits(results),
        *(
            Item(Severity.UNCLEAR, format_html("<span>{}</span>", results.shorten_paths(notice)), Markup())
            for notice in results.setup.notices
        ),
    ]


def _failures(results: Results) -> Iterator[Item]:
    if results.failed:
        logs = join_phrases(
            format_html("<code>{}</code>", results.shorten_paths(failure["log"]))
            for failure in results.failed
        )
        text = format_html(
            "A job failed for {}, and whatever rests on it is missing here.", failed_names(results)
        )
        yield Item(
            Severity.NONE, text, format_html("Read the end of {}, mend the cause, and run again.", logs)
        )


def _flagged_images(results: Results) -> Iterator[Item]:
    sheet = _format_sheet(results)
    for used, same in rows_by(results.rows("flagged_images"), lambda row: row["used"]).items():
        captions = [_describe_flagged_image(results, row) for row in same]
        pictures = [
            Picture(small_overlay(row["overlay"], SIDE), caption)
            for row, caption in zip(same[:MOST_PICTURES], captions, strict=False)
        ]
        were = "image was" if len(same) == 1 else "images were"
        if used == "no":
            text = format_html("{} doubtful {} left out of all results.", phrases.count_rows(same), were)
            remedy = format_html(
                "If an outline does follow the cells, open {} and put <code>yes</code> in the column "
                "<code>use_image</code> of that line. If not, leave it out, or name your own outline in "
                "the column <code>mask</code>. Add either column if the sheet lacks it.",
                sheet,
            )
        else:
            text = format_html("{} doubtful {} used, as {} asks.", phrases.count_rows(same), were, sheet)
            remedy = Markup("Check that the outline follows the cells.")
        yield Item(Severity.CAUTION, text, remedy, pictures, captions[MOST_PICTURES:])


def _describe_flagged_image(results: Results, row: Row) -> str:
    file, line = Path(row["image"]).name, results.setup.lines.get((row["well"], round(row["time_h"], 6)))
    reason = results.shorten_paths(row["reason"].replace(row["image"], file))
    source = f"{file}, line {line} of the sheet" if line else file
    return f"{well_label(row['condition'], row['well'])}, {row['time_h']:.4g} h ({source}). {reason}"


def _format_sheet(results: Results) -> Markup:
    return format_html("<code>{}</code>", results.shorten_paths(results.setup.sheet))


def _list_missing_images(results: Results) -> Iterator[Item]:
    """Name each time at which a followed well lacks a measurement that half of its replicates have."""
    if (readouts := results.table("readouts")) is None:
        return
    measured = with_common_times(readouts[~readouts["quantity"].isin(SOURCES)])
    flagged = rows_by(results.rows("flagged_images"), lambda row: row["well"])
    absent: dict[str, set[float]] = defaultdict(set)
    for _, rows in measured.groupby(["group", "batch", "quantity"], sort=False):
        times = rows.groupby("well", sort=False)["time_h"].agg(set)
        counts = rows["time_h"].value_counts()
        expected = np.sort(counts.index[counts >= len(times) / 2])
        if len(expected) < 2:
            continue
        # Wells are imaged one after another, so a time counts if it is nearer than the next one is.
        tolerance_h = np.diff(expected).min() / 2
        for well, seen in times[times.map(len) < times.map(len).max()].items():
            imaged = np.array([*seen, *(row["time_h"] for row in flagged.get(well, ()))])
            absent[str(well)] |= {
                time_h for time_h in expected if np.abs(imaged - time_h).min() >= tolerance_h
            }
    missing = [
        format_html(
            "{} at {}",
            format_name(well),
            join_phrases(phrases.format_time(f"{time_h:.4g} h") for time_h in sorted(times_h)),
        )
        for well, times_h in absent.items()
        if times_h
    ]
    if missing:
        remedy = format_html(
            "If you have them, add each to {}, with its <code>well</code> and <code>time_h</code>, "
            "and the file in the column <code>image</code> or the measurement in its own.",
            _format_sheet(results),
        )
        text = format_html(
            "Images or measurements are missing: well {}.", Markup("; well ").join(missing[:MOST_PICTURES])
        )
        yield Item(
            Severity.CAUTION, text, remedy, details=[entry.striptags() for entry in missing[MOST_PICTURES:]]
        )


def _list_uncompared_wells(results: Results) -> Iterator[Item]:
    for note, text, remedy in (
        (
            NO_GAP,
            "There is no front speed for {}: the first gap was absent, or under a fifth of the others'.",
            "Check the images at the start.",
        ),
        (
            OTHER_WINDOW,
            "The front speed is not compared for {}: the gap was not open and imaged over the whole window.",
            "Add any missing images. <code>tables/readouts.tsv</code> has its speed over its own times.",
        ),
    ):
        if rows := results.rows("readouts", f"note == '{note}'"):
            names = join_phrases(format_name(row["well"]) for row in rows)
            wells = format_html("well{} {}", "s" * (len(rows) > 1), names)
            yield Item(Severity.CAUTION, format_html(text, wells), Markup(remedy))


def _wells(results: Results, topics: Sequence[Topic]) -> Iterator[Item]:
    if (readouts := results.table("readouts")) is None:
        return
    readouts, named = with_common_times(readouts), set()
    for topic in topics:
        wells = readouts.loc[[index for value in topic.values for index in value.wells]].dropna(
            subset="value"
        )
        for index, usual in odd_wells(wells):
            (row,) = results.rows("readouts", f"index == {index}")
            if row["well"] not in named:
                named.add(row["well"])
                decimals = phrases.count_decimals(row["value"] - usual, 2)
                text = format_html(
                    "Well {} is odd: its {} is {}, far {} that of the other wells of {}.",
                    *(format_name(row["well"]), topic.term.noun),
                    phrases.append_unit(phrases.format_cell(row, "value", decimals), topic.unit),
                    *("above" if row["value"] > usual else "below", format_name(results.name(row["group"]))),
                )
                remedy = (
                    "It is included. Look at its images and your notes, and take it off the sheet only if "
                    "something went wrong with it."
                )
                yield Item(Severity.CAUTION, text, format_html(remedy))


def _drift(results: Results) -> Iterator[Item]:
    in_doubt = results.rows(
        "tracks", f"parameter == 'bias' and window == '{ALL}' and status == '{Status.DRIFT_REMAINS}'"
    )
    if in_doubt:
        groups = join_phrases(format_name(results.name(row["group"])) for row in in_doubt)
        text = format_html(
            "Drift, or a flow of the tissue, may remain in the movies of {}, and it looks like attraction.",
            groups,
        )
        yield Item(Severity.CAUTION, text, Markup(DRIFT_REMEDY))
    # Even a minute drift is removed where resting cells show it.
    drifted = [
        row
        for row in results.rows("quality", "drift_removed")
        if abs(complex(row["drift_x_um"], row["drift_y_um"])) > 0.1 * row["min_step_um"]
    ]
    if drifted:
        text = format_html(
            "Steady drift of the whole image was found in {}, and removed.",
            join_phrases(format_name(Path(row["file"]).name) for row in drifted),
        )
        yield Item(
            Severity.UNCLEAR,
            text,
            format_html("Nothing, if the drift was steady. Register a movie that jerks."),
        )


def _poor_fits(results: Results) -> Iterator[Item]:
    poor = [row for row in results.estimates if row["status"] in MISFITS]
    if poor:
        groups = join_phrases(format_name(results.name(row["condition"])) for row in poor)
        yield Item(
            Severity.CAUTION,
            format_html(
                "The model does not match the wells of {}. What was measured directly is not affected.",
                groups,
            ),
            format_html(
                "Check the pixel size, the times, the size of the field or barrier, and the outlines."
            ),
        )
    lost = (row for row in results.estimates if row["status"] in NO_RESULT and row["status"] not in MISFITS)
    for verdict, rows in rows_by(lost, lambda row: row["verdict"]).items():
        groups = join_phrases(format_name(results.name(row["condition"])) for row in rows)
        yield Item(
            Severity.NONE, format_html("A fit of {} gave no result.", groups), format_html("{}", verdict)
        )
