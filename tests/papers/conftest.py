import runpy
from pathlib import Path

_shared = runpy.run_path(Path(__file__).parents[1] / "analysis/conftest.py")
write_runs, tables_of = _shared["write_runs"], _shared["tables_of"]
