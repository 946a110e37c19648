"""The learners' arithmetic, compiled by Numba.

Every result adds its terms in one fixed order, and uses only operations that IEEE 754 rounds one
way. So the width of a CPU's vectors changes the speed, and not the bytes.

Kernels check no index. Those that get a user's arrays compare their shapes first.
"""

import sys

# Numba imports these if it can. It fails if `coverage` turns out to be a user's own coverage.py,
# and SciPy, which no kernel needs, would add to the start of every job.
_hidden = {"coverage", "scipy"} - sys.modules.keys()
sys.modules.update(dict.fromkeys(_hidden))  # type: ignore[arg-type]
try:
    from numba.core.registry import cpu_target

    cpu_target.target_context.refresh()
finally:
    for _name in _hidden:
        del sys.modules[_name]
