import json
import subprocess
import sys

from bs4 import BeautifulSoup

from cellabc.inputs.bundle import ROOT

LABEL = "</script><img id=injected src=x><!--"
SNAKEFILE = f"""
report: "{ROOT}/workflow/report/workflow.rst"
config.update(example=None, walk={{"example": None}}, analyses={{"control": {LABEL!r}}})
include: "{ROOT}/workflow/rules/report.smk"
rule one:
    output: report("one.txt", labels={{"label": {LABEL!r}}})
    params: label={LABEL!r}
"""


def test_a_label_stays_text_in_the_report(tmp_path):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    (tmp_path / "one.txt").write_text("1")
    subprocess.run([sys.executable, "-m", "snakemake", "--report", "r.html"], cwd=tmp_path, check=True)
    page = BeautifulSoup((tmp_path / "r.html").read_text(encoding="utf-8"), "html.parser")

    def value_of(script):
        return json.loads(page.find(id=script).string.split("=", 1)[1].strip().removesuffix(";"))

    assert page.find(id="injected") is None
    assert value_of("results")["one.txt"]["labels"] == {"label": LABEL}
    assert LABEL in BeautifulSoup(value_of("workflow-desc"), "html.parser").get_text()
