"""Type aliases shared by all packages."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
