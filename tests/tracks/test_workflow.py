import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from cellabc import Posterior
from cellabc.files import read_tsv
from cellabc.inputs.bundle import ROOT
from cellabc.tracks.wound import Wound
from cellabc.validation.synthetic_tracks import walk_tracks

LABEL = "=naïve $T$/{cells} 'a'"


def test_a_lab_with_only_tracks(tmp_path):
    rng = np.random.default_rng(1)
    film = walk_tracks((0.5, 0.7, 0.6), rng.uniform(300, 380, 60) + 0j, 15, Wound.of((0, 0)), rng, 10)
    film["fish"] = film["track"] % 3
    film.to_csv(tmp_path / "fish $1.csv", sep=";", decimal=",", index=False)
    short = film[film["track"] == 0]
    both = pd.concat([short[:3].assign(Condition="wt"), short[:4].assign(Condition="ko")])
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        short.to_excel(book, sheet_name="Other", index=False)
        both.to_excel(book, sheet_name="Short", index=False)
    (tmp_path / "sheet.csv").write_text(
        f"file,cell_type,pixel_size_um,wound\nfish $1.csv,{LABEL},0.5,point 0 0\n"
        "book.xlsx#Short,007,1,none\nfish $1.csv,repelled,0.5,point 700 0",
        encoding="utf-8",
    )
    (tmp_path / "lab.yaml").write_text(
        "tracks: sheet.csv\nwalk: {windows_um: [[100, 200], [900, 1000]], methods: [exact], quoted: exact}"
    )
    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "-c2", "--configfile", "lab.yaml"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-3000:]

    table = read_tsv(tmp_path / "results/tracks/posteriors.tsv", text=("group",))
    table = table.set_index(["group", "window", "analysis"]).sort_index()
    bias = table[table["parameter"] == "bias"]
    assert bias.loc[LABEL, "100–200 µm"]["mean"].tolist() == pytest.approx([0.3, 0.3], abs=0.07)
    for empty in (bias.loc[LABEL, "900–1000 µm"], table.loc["007, wt"], table.loc["007, ko"]):
        assert empty["mean"].isna().all() and empty["verdict"].str.contains("too few steps").all()
    assert set(table["data"]) == {"measured"} and table["truth"].isna().all()
    assert (
        read_tsv(tmp_path / "results/tracks/quality.tsv")["points"].tolist() == [320] * 3 + [3, 4] + [320] * 3
    )
    moments = bias.xs(("all", "walk_moments"), level=("window", "analysis"))
    assert moments["animals"].tolist() == [3, 3] and moments.loc["repelled", "q95"] < 0
    assert moments["verdict"].str.startswith("May be drift").all()
    contrasts = read_tsv(tmp_path / "results/tables/contrasts.tsv").set_index(["condition", "parameter"])
    repelled = contrasts.loc[[("repelled", "bias")]].squeeze()
    assert list(repelled[["contrast", "status", "n", "is_paired"]]) == ["cell type", "doubtful", 3, True]
    assert repelled["difference_ci_high"] < 0 and "flow of the tissue may remain" in repelled["verdict"]
    (saved,) = tmp_path.glob("results/tracks/samples/na*/exact_all_all-*.tsv")
    assert Posterior.load(saved).samples["bias"].mean() == pytest.approx(0.3, abs=0.07)
    quotation, page = (
        "by the exact likelihood of Jones et al., for these cells alone",
        tmp_path / "results/summary.html",
    )
    assert quotation not in page.read_text(encoding="utf-8"), "drift may explain the bias"
    subprocess.run(
        [*command, "--config", "walk={registered: true}"], cwd=tmp_path, capture_output=True, check=True
    )
    assert quotation in page.read_text(encoding="utf-8")
    assert not (tmp_path / "results/tracks/studies").exists()
