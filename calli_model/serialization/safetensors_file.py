"""The container of every Calli file: safetensors, with a JSON header that names its kind and format version."""

import errno
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from lzma import LZMAError
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ..errors import CalliError
from ..messages import translate
from ..types import Array
from .atomic_write import write_atomically
from .key_order import get_key_order, infer_key_order, restore_key_order
from .quantization import SCALE_SUFFIX, dequantize_array

# Version 3 adds int8 matrices. A file without any is written as version 2, so that earlier releases can read it.
FORMAT_VERSION = 3
_UNQUANTIZED_VERSION = 2

# What parsing raises on malformed contents, in safetensors, json, lzma, NumPy and PyTorch.
_CONTENT_ERRORS = (
    SafetensorError,
    LZMAError,
    OSError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    RuntimeError,
)
# PyTorch and safetensors report a failed allocation or mapping only in the text of a generic exception.
_OUT_OF_MEMORY_PATTERN = re.compile(
    r"allocate memory|out of memory|not enough memory|bad_alloc|os error (8|12|1455)\)", re.IGNORECASE
)


def _translate_kind(kind: str) -> str:
    """Return the name of a file kind in the language of messages."""
    labels = {
        "checkpoint": translate("checkpoint"),
        "training state": translate("training state"),
        "shard": translate("data shard"),
    }
    return labels.get(kind, kind)


def _is_finite(array: Array) -> bool:
    return array.dtype.kind != "f" or bool(np.isfinite(array).all())


def save_safetensors_file(path: Path, kind: str, arrays: Mapping[str, Array], header: Mapping[str, Any]) -> None:
    """Write `arrays` and the JSON-serializable `header` atomically. Pass `quantize_arrays(arrays)` to store int8.

    Raises:
        CalliError: An array holds NaN or infinity, or the file cannot be written. A previous file is kept.
    """
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    for name, array in contiguous.items():
        if not _is_finite(array):
            raise CalliError(
                translate(
                    "{path} was not saved, because {tensor} holds NaN or infinite values. "
                    "Train again with a lower learning rate.",
                    path=path,
                    tensor=name,
                )
            )
    is_quantized = any(array.dtype == np.int8 and name + SCALE_SUFFIX in arrays for name, array in contiguous.items())
    version = FORMAT_VERSION if is_quantized else _UNQUANTIZED_VERSION
    document = {"kind": kind, "version": version, **header}
    text = json.dumps(document | {"key_order": get_key_order(document)}, ensure_ascii=False, separators=(",", ":"))
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(save(contiguous, {"calli": text}))


class SafetensorsFile:
    """An open file of an expected kind. Arrays are read on demand.

    Attributes:
        header: The JSON header, with every object's keys in the order in which they were saved.
        names: The names of the arrays, without the scales of int8 matrices.
    """

    def __init__(self, path: Path, kind: str) -> None:
        self.path, self.kind = path, kind
        with self.convert_read_errors():
            if not path.is_file():
                raise CalliError(
                    translate(
                        "There is no {kind} file at {path}. Check the path.", kind=_translate_kind(kind), path=path
                    )
                )
            path.open("rb").close()  # safetensors reports a file that may not be read as missing.
            self._file = safe_open(path, "np")
            self.header = self._parse_header()
            keys = dict.fromkeys(self._file.keys())
            self._quantized_names = {
                name for name in keys if name + SCALE_SUFFIX in keys and self._file.get_slice(name).get_dtype() == "I8"
            }
            scale_names = {name + SCALE_SUFFIX for name in self._quantized_names}
            self.names = tuple(name for name in keys if name not in scale_names)

    def _parse_header(self) -> dict[str, Any]:
        name, text = self.path.name, (self._file.metadata() or {}).get("calli")
        if text is None:
            raise CalliError(
                translate(
                    "{name} belongs to another program. Choose a Calli {kind}.",
                    name=name,
                    kind=_translate_kind(self.kind),
                )
            )
        header: dict[str, Any] = json.loads(text)
        if header["kind"] != self.kind:
            raise CalliError(
                translate(
                    "{name} is a Calli {actual_kind}. Choose a {kind} here.",
                    name=name,
                    actual_kind=_translate_kind(header["kind"]),
                    kind=_translate_kind(self.kind),
                )
            )
        if header["version"] > FORMAT_VERSION:
            raise CalliError(translate("{name} was made by a newer Calli. Update Calli to open it.", name=name))
        key_order = header.pop("key_order", None) or infer_key_order(header)
        if key_order is None:
            raise CalliError(
                translate(
                    "Another program has reordered the header of {name}, so its styles cannot be identified. "
                    "Use the original file.",
                    name=name,
                )
            )
        return dict(restore_key_order(header, key_order))

    def __reduce__(self) -> tuple[type["SafetensorsFile"], tuple[Path, str]]:
        """Pickle the path only, so that a worker process reopens the file."""
        return SafetensorsFile, (self.path, self.kind)

    @contextmanager
    def convert_read_errors(self) -> Iterator[None]:
        """Report an error in a block that interprets the contents as a `CalliError` with its cause."""
        name = self.path.name
        try:
            yield
        except PermissionError as error:
            raise CalliError(translate("Cannot read {path}. Check its permissions.", path=self.path)) from error
        except (MemoryError, *_CONTENT_ERRORS) as error:
            if (
                isinstance(error, MemoryError)
                or getattr(error, "errno", None) == errno.ENOMEM
                or _OUT_OF_MEMORY_PATTERN.search(str(error))
            ):
                raise CalliError(
                    translate("There is not enough memory to load {name}. Close other programs and retry.", name=name)
                ) from error
            raise CalliError(
                translate(
                    "{name} is incomplete, or is not a Calli {kind}. Download or copy it again.",
                    name=name,
                    kind=_translate_kind(self.kind),
                )
            ) from error

    def __getitem__(self, name: str) -> Array:
        """Read one array. An int8 matrix is dequantized to float32, and NaN or infinity is refused."""
        array = self._file.get_tensor(name)
        if name in self._quantized_names:
            return dequantize_array(array, self[name + SCALE_SUFFIX])
        if not _is_finite(array):
            raise CalliError(
                translate(
                    "{name} is damaged: {tensor} holds NaN or infinite values. Download or train it again.",
                    name=self.path.name,
                    tensor=name,
                )
            )
        return array

    def read_rows(self, name: str, start: int, stop: int) -> Array:
        """Read rows `start` to `stop` (exclusive) of an array as stored, without reading the rest."""
        return self._file.get_slice(name)[start:stop]

    def read_arrays(self) -> dict[str, Array]:
        """Read every array in `names`."""
        return {name: self[name] for name in self.names}
