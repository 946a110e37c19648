"""Names for NumPy's array types."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
