import os

import pytest

from cellabc import files
from cellabc.files import code_hash, content_digest, file_digest
from cellabc.imports import PACKAGE, with_imports


def imported_by(text, folder):
    script = folder / "script.py"
    script.write_text(text)
    return {path.relative_to(PACKAGE).as_posix() for path in with_imports([script]) - {script}}


@pytest.mark.parametrize(
    "text",
    [
        "import cellabc.jobs",
        "from cellabc import jobs",
        "from cellabc.jobs import (\n    start_job as start,\n)",
        "class Job:\n    def run(self):\n        try:\n            pass\n        except OSError:\n"
        "            from cellabc.jobs import start_job",
    ],
)
def test_imports_are_followed_to_their_end(text, tmp_path):
    found = imported_by(text, tmp_path)
    assert {"__init__.py", "jobs.py", "files.py", "imports.py"} <= found
    assert not any(name.startswith("report/") for name in found)


def test_imports_that_never_run_do_not_count(tmp_path):
    text = "import numpy\nif TYPE_CHECKING:\n    import cellabc.jobs\n'import cellabc.files'"
    assert imported_by(text, tmp_path) == set()


def test_the_code_hash_goes_by_content_and_not_by_place(tmp_path):
    for name, text in {"a.py": "x = 1", "b.py": "x = 1", "c.py": "x = 2"}.items():
        (tmp_path / name).write_text(text)
    assert code_hash(tmp_path / "a.py") == code_hash(tmp_path / "b.py") != code_hash(tmp_path / "c.py")


def test_a_large_file_is_read_again_only_once_it_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(files, "COARSEST_TICK_S", -1)
    reads = []
    monkeypatch.setattr(files, "file_digest", lambda path: reads.append(path) or file_digest(path))
    first, second = tmp_path / "first", tmp_path / "second"
    for path, byte in ((first, b"1"), (second, b"2")):
        path.write_bytes(byte * 100_000)
        os.utime(path, (0, 0))
    assert content_digest(first) == content_digest(first) == file_digest(first)
    assert len(reads) == 1

    expected = file_digest(second)
    second.replace(first)
    assert content_digest(first) == expected
