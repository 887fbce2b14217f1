"""A command loads what its task needs, and not the modules of the other tasks."""

import subprocess
import sys

SCRIPT = """
import atexit, sys
from evalstudio.cli import main
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
main()
"""


def test_scoring_entities_loads_neither_logs_nor_judgments_nor_the_store(tmp_path):
    (file := tmp_path / "tags.conll").write_text("Ada\tB-PER\nwrote\tO\n")
    command = [sys.executable, "-c", SCRIPT, "evaluate", "ner", "--gold", file, "--system", file]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "evalstudio.tasks.ner" in loaded
    others = ("formats.harness.finding", "metrics.human", "tasks.judged", "store")
    assert not {f"evalstudio.{name}" for name in others} & set(loaded)
