#!/usr/bin/env bash
# Jobs must run the very cellabc that planned them, so link to it, and install the versions that it pins.
set -euo pipefail

site=$("$CONDA_PREFIX/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
"$CELLABC_PYTHON" - "$site" > "$CONDA_PREFIX/requirements.txt" <<'PYTHON'
import sys
from importlib.metadata import distribution
from pathlib import Path

import cellabc

site, installed = Path(sys.argv[1]), distribution("cellabc")
(site / "cellabc").symlink_to(Path(cellabc.__file__).parent)
record = site / f"cellabc-{installed.version}.dist-info"
record.mkdir()
(record / "METADATA").write_text(installed.read_text("METADATA"), encoding="utf-8")
print("\n".join(pin for pin in installed.requires if "extra ==" not in pin))
PYTHON
"$CONDA_PREFIX/bin/python" -m pip install --quiet --requirement "$CONDA_PREFIX/requirements.txt"
