import shutil
import subprocess
import sys

import numpy as np
import pytest

from cellabc.assays.simulate import simulate_colony
from cellabc.cli import TEMPLATE
from cellabc.files import file_digest, read_json, read_tsv
from cellabc.imaging.edge import colony_radius_um, gap_width_um
from cellabc.imaging.measured import found_at
from cellabc.imaging.regions import region_summaries
from cellabc.inputs.geometry import Barrier
from cellabc.validation.render import render_colony, render_transect, write_image

KINDS = ("colony", "transect", "gap", "field")


def test_the_four_rules_measure_rendered_images(tmp_path):
    rng, barrier = np.random.default_rng(1), Barrier()
    colony = simulate_colony(20_000, 24, 0.1, 0.2, 0.0012)
    write_image(render_colony(colony, barrier.scale, 6.5, rng), 6.5, tmp_path / "cólony $1.tif")
    write_image(render_transect(colony, barrier, 2.6, (90, 0), rng), 2.6, tmp_path / "transect.tif")
    field = rng.random((61, 61)) < 0.5
    field[20:40] = False
    write_image(render_colony(field, barrier.scale, 3, rng)[117:-117, 117:-117], 3, tmp_path / "gap.tif")
    write_image(np.kron(field, np.pad(np.full((4, 4), 200, "u1"), 3)), 1.8, tmp_path / "field.tif")
    shutil.copy(TEMPLATE / "Snakefile", tmp_path)
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_text("samples: wells.csv")
    (tmp_path / "wells.csv").write_text(
        "well,condition,assay,time_h,image,nuclei_image,offset_x_um\n"
        "a,=A {1} 'é',barrier,24,cólony $1.tif,transect.tif,90\nb,b,scratch,0,gap.tif,field.tif,\n"
    )

    subprocess.run([sys.executable, "-m", "snakemake", "--cores", "1"], cwd=tmp_path, check=True)

    paths = [next(tmp_path.glob(f"results/measurements/*/{kind}.json")) for kind in KINDS]
    radius, transect, gap, positions = (found_at(*each) for each in zip(paths, (24, 24, 0, 0), strict=True))
    readouts = read_tsv(tmp_path / "results/tables/readouts.tsv").set_index(["well", "quantity"])["value"]
    assert readouts["b", "cell_count"] == field.sum() and readouts["a", "cell_count"] == sum(
        transect["counts"]
    )
    assert readouts["a", "radius"] == pytest.approx(radius["radius_um"])
    verdicts = read_tsv(tmp_path / "results/tables/posteriors.tsv")["verdict"]
    assert len(verdicts) == 2 and verdicts.str.startswith("Not fitted").all()
    assert radius["radius_um"] == pytest.approx(colony_radius_um(colony, barrier.scale), abs=2)
    assert read_json(paths[0])["provenance"]["inputs"] == {
        "cólony $1.tif": file_digest(tmp_path / "cólony $1.tif")
    }
    counts, shares = region_summaries(colony, barrier.regions)
    assert transect["counts"] == pytest.approx(counts, rel=0.01)
    assert transect["isolated"] == pytest.approx(shares, abs=0.01)
    assert gap["gap_width_um"] == pytest.approx(20 * 18, abs=35)
    assert gap["lattice_gap_width_um"] == pytest.approx(gap_width_um(field, barrier.scale), abs=25)
    sites = np.floor(np.array(positions["positions_um"])[:, ::-1] / 18)
    assert sorted(sites.tolist()) == np.argwhere(field).tolist()
