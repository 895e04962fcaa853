"""Results are what the inputs say now."""

import os
import shutil

import numpy as np
import tifffile

# Makes the disk refuse one condition's posterior, in jobs alone.
FULL_DISK = """\
import sys

def refuse(event, arguments):
    if event == "open" and "drug" in str(arguments[0]) and "posterior.tsv" in str(arguments[0]):
        if "scripts" in sys.argv[0]:
            raise OSError("No space left on device")

sys.addaudithook(refuse)
"""


def replace_keeping_date(path, content):
    state = path.stat()
    path.write_bytes(content)
    os.utime(path, ns=(state.st_atime_ns, state.st_mtime_ns))


def swap(first, second):
    spare = first.with_name("spare")
    first.rename(spare)
    second.rename(first)
    spare.rename(second)


def refitted(lab):
    posteriors = [outputs for _, outputs in lab.pending() if "/posterior.tsv" in outputs]
    return {name for name in ("control", "drug") if any(name in outputs for outputs in posteriors)}


def dates(lab, pattern):
    found = {path: path.stat().st_mtime_ns for path in lab.folder.glob(pattern)}
    assert found
    return found


def means(table, condition):
    return list(table.loc[table["condition"].str.startswith(condition), "mean"])


def shown(lab):
    """The names of the figures, and the names and text of the tables."""
    results = lab.folder / "results"
    tables = [path.name + path.read_text(errors="ignore") for path in (results / "tables").iterdir()]
    return "\n".join([*tables, *(str(path.relative_to(results)) for path in results.glob("figures/**/*"))])


def test_a_file_replaced_with_its_date_kept_is_noticed(lab):
    replace_keeping_date(lab.folder / "B1_6h.csv", (lab.folder / "A1_6h.csv").read_bytes())
    assert refitted(lab) == {"drug"}


def test_two_files_that_swap_names_are_noticed(lab):
    swap(lab.folder / "A1_6h.csv", lab.folder / "B1_6h.csv")
    assert refitted(lab) == {"control", "drug"}


def test_large_images_go_by_content_and_not_by_date(new_lab):
    masks = [new_lab.folder / name for name in ("wide.tif", "narrow.tif")]
    for path, half_gap in zip(masks, (300, 150), strict=True):
        cells = np.abs(np.arange(1350) - 675)[:, None].repeat(900, axis=1) > half_gap
        tifffile.imwrite(path, np.where(cells, 255, 0).astype("u1"))
    (new_lab.folder / "config/samples.tsv").write_text(
        "well\tcondition\tassay\ttime_h\tmask\tpixel_size_um\tstart_density_per_mm2\n"
        "A1\tcontrol\tscratch\t0\twide.tif\t0.4\t1500\nA1\tcontrol\tscratch\t6\tnarrow.tif\t0.4\t\n"
    )

    def measured():
        return sum(rule == "segment_gap" for rule, _ in new_lab.pending())

    new_lab.run("--cores", "1", "--until", "segment_gap")
    for path in masks:
        path.touch()
    assert measured() == 0
    swap(*masks)
    for path in masks:
        os.utime(path, (0, 0))
    assert measured() == 1


def test_tracks_and_their_wound_go_by_content(new_lab):
    steps = np.random.default_rng(1).normal(0, 5, (20, 30, 2)).cumsum(axis=1) + 500
    rows = [f"{i},{t},{x:.1f},{y:.1f}" for i, track in enumerate(steps) for t, (x, y) in enumerate(track)]
    files = {
        "tracks.csv": "\n".join(["track,frame,x,y", *rows]),
        "outline.csv": "x,y\n0,0\n50,0\n50,50\n",
        "config/tracks.tsv": "file\twound\tpixel_size_um\ntracks.csv\tpolygon outline.csv\t1\n",
        "config/config.yaml": "tracks: config/tracks.tsv\n",
    }
    for file, text in files.items():
        (new_lab.folder / file).write_text(text)
    new_lab.run("--cores", "1", "--until", "summarise_tracks")
    for name in ("tracks.csv", "outline.csv"):
        replace_keeping_date(new_lab.folder / name, files[name].replace(",50", ",51").encode())
        assert "summarise_tracks" in dict(new_lab.pending())
        replace_keeping_date(new_lab.folder / name, files[name].encode())
    assert "summarise_tracks" not in dict(new_lab.pending())


def test_results_are_still_judged_without_snakemakes_own_records(lab):
    shutil.rmtree(lab.folder / ".snakemake")
    lab.edit("config/samples.tsv", "scratch\t6\tB1", "scratch\t7\tB1")
    assert refitted(lab) == {"drug"}


def test_a_partial_target_replaces_its_own_estimates_and_keeps_those_still_valid(lab):
    before, costly = lab.table(), dates(lab, "results/colonies/drug*/*/*")
    lab.edit("config/samples.tsv", "scratch\t6\tA1", "scratch\t3\tA1")
    lab.run("first_look", "--cores", "2")

    after = lab.table()
    assert set(after.loc[after["condition"].str.startswith("control"), "period"]) == {"0-3 h"}
    assert means(after, "drug") == means(before, "drug")
    assert not any(str(mean)[:8] in shown(lab) for mean in means(before, "control"))
    assert dates(lab, "results/colonies/drug*/*/*") == costly

    tables = dates(lab, "results/tables/*")
    lab.run("first_look", "--cores", "1")
    assert dates(lab, "results/tables/*") == tables


def test_a_removed_condition_leaves_tables_and_figures_and_comes_back_without_a_fit(lab):
    sheet, before = lab.folder / "config/samples.tsv", lab.table()
    own = [
        lab.folder / "results/tables/notes.txt",
        next(lab.folder.glob("results/figures/*/drug*")) / "a.png",
    ]
    for path in own:
        path.write_text("mine")
    lab.edit("Snakefile", "rule default:", 'onsuccess:\n    print("the lab\'s own hook")\n\n\nrule default:')
    whole = sheet.read_text()
    sheet.write_text("".join(line for line in whole.splitlines(True) if "drug" not in line))
    lab.run("first_look", "--cores", "1")

    assert [path.read_text() for path in own] == ["mine", "mine"]
    own[1].unlink()
    own[1].parent.rmdir()
    assert "drug" not in shown(lab)
    assert means(lab.table(), "control") == means(before, "control")

    sheet.write_text(whole)
    assert refitted(lab) == set()


def test_a_fit_made_by_dates_alone_is_not_shown_once_its_file_changes_back(lab):
    before, file = lab.table(), lab.folder / "B1_6h.csv"
    content = file.read_bytes()
    file.write_bytes((lab.folder / "A1_6h.csv").read_bytes())
    lab.run("--cores", "1", "--rerun-triggers", "mtime", "--until", "check_fit")
    replace_keeping_date(file, content)
    lab.run("first_look", "--cores", "1")
    assert means(lab.table(), "control") == means(before, "control") and not means(lab.table(), "drug")


def test_touch_accepts_the_results_as_they_are(lab):
    lab.edit("config/config.yaml", "seed: 1", "seed: 2")
    lab.run("--touch", "--cores", "1")
    assert lab.pending() == []


def test_a_report_never_sets_new_settings_above_old_results(lab):
    lab.run("--report", "good.html", "--set-scatter", "simulations=3")
    lab.edit("config/config.yaml", "seed: 1", "seed: 2")
    assert "Run the workflow again" in lab.run("--report", "bad.html", fails=True)
    assert [path.name for path in lab.folder.glob("*.html")] == ["good.html"]


def test_a_failed_fit_is_named_and_the_others_come_out(lab, tmp_path, read_summary):
    before = lab.table()
    (tmp_path / "sitecustomize.py").write_text(FULL_DISK)
    lab.libraries.append(tmp_path)
    lab.edit("config/samples.tsv", "scratch\t6\tB1", "scratch\t7\tB1")

    assert "No result for drug" in lab.run("--cores", "2", fails=True)
    after = lab.table()
    assert means(after, "control") == means(before, "control")
    for table in (after, lab.table("estimates"), lab.table("contrasts").query("contrast != 'readout'")):
        (failed,) = table.loc[table["condition"].str.startswith("drug"), "verdict"]
        assert failed.startswith("No result") and "No space" in (lab.folder / failed.split()[-1]).read_text()
    assert not any(str(mean)[:8] in shown(lab) for mean in means(before, "drug"))

    page = read_summary(lab.folder / "results")["page"]
    assert "drug" in page.find(id="failed").text
    assert [each.text for each in page.select("#model details details summary")] == ["control"]

    lab.libraries.pop()
    lab.run("results/tables/posteriors.tsv", "--cores", "2")
    assert "failed" not in shown(lab) and np.isfinite(means(lab.table(), "drug")).all()
    assert not read_summary(lab.folder / "results")["page"].find(id="failed")
