"""The base class of every node: language, default values, warnings and error messages."""

import logging
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from comfy_api.latest import io

from calli_model.errors import CalliError
from calli_model.messages import translate, use_language

from .caching import SizedValue
from .localization import get_client_language, get_input_label, get_node_label
from .model_paths import PACK_DIRECTORY

_SCHEMAS: dict[str, io.Schema] = {}


class InputError(CalliError):
    """A `CalliError` that is corrected at the given inputs of `node_id`, or of the running node if that is None."""

    def __init__(self, message: str, *input_ids: str, node_id: str | None = None) -> None:
        super().__init__(message)
        self.input_ids, self.node_id = input_ids, node_id


@contextmanager
def attribute_errors_to(*input_ids: str, node_id: str | None = None) -> Iterator[None]:
    """Convert a `CalliError` into an `InputError`. The innermost block takes precedence."""
    try:
        yield
    except InputError:
        raise
    except CalliError as error:
        raise InputError(str(error), *input_ids, node_id=node_id) from error


class NodeResult:
    """A node's outputs, with the warnings and the other `ui` entries that web/panel.js shows on the node."""

    def __init__(
        self, *outputs: object, warnings: Iterable[str] = (), ui: Mapping[str, Sequence[object]] | None = None
    ) -> None:
        self.outputs, self.warnings, self.ui = outputs, list(warnings), dict(ui or {})


def create_schema(node_id: str, display_name: str, category: str, description: str, **fields: Any) -> io.Schema:
    """Return a schema in a subcategory of Calli, whose `ui` entries ComfyUI sends again when the node is cached."""
    _SCHEMAS[node_id] = io.Schema(
        node_id=node_id,
        display_name=display_name,
        category=f"Calli/{category}".rstrip("/"),
        description=description,
        has_intermediate_output=True,
        **fields,
    )
    return _SCHEMAS[node_id]


@contextmanager
def _collect_logged_warnings() -> Iterator[list[str]]:
    """Collect the warnings that the library logs in this thread. Specimens are rendered in another."""
    warnings: list[str] = []
    thread_id, logger = threading.get_ident(), logging.getLogger("calli")

    def collect(record: logging.LogRecord) -> bool:
        if record.thread == thread_id and record.levelno >= logging.WARNING:
            warnings.append(record.getMessage())
        return True

    logger.addFilter(collect)
    try:
        yield warnings
    finally:
        logger.removeFilter(collect)


@contextmanager
def explain_import_errors() -> Iterator[None]:
    """Replace a failed import with the command that repairs it. Portable builds have their own interpreter."""
    try:
        yield
    except (ImportError, RuntimeError) as error:
        # The lazy modules of diffusers and transformers raise RuntimeError from the ImportError.
        if not isinstance(error, ImportError) and not isinstance(error.__cause__, ImportError):
            raise
        message = translate(
            "Calli cannot load its libraries ({cause}). Close ComfyUI and run: {command}",
            cause=" ".join(str(error).split()),
            command=f'"{sys.executable}" "{PACK_DIRECTORY / "install.py"}"',
        )
        raise CalliError(message) from error


def _describe_error(error: CalliError, schema: io.Schema) -> str:
    """Prefix the message with the on-screen names of the node and the inputs to change."""
    if not isinstance(error, InputError):
        return translate("{node}: {message}", node=get_node_label(schema), message=error)
    schema = _SCHEMAS[error.node_id] if error.node_id else schema
    labels = " / ".join(get_input_label(schema, input_id) for input_id in error.input_ids)
    return translate("{node}, input {input}: {message}", node=get_node_label(schema), input=labels, message=error)


class CalliNode(io.ComfyNode):
    """A node that implements `run`, which takes every input by keyword and None for an unconnected socket."""

    run: ClassVar[Callable[..., NodeResult]]

    @classmethod
    def execute(cls, **inputs: Any) -> io.NodeOutput:
        schema = cls.define_schema()
        # A prompt in the API format omits the widgets that were added after it was saved.
        arguments = {each.id: getattr(each, "default", None) for each in schema.inputs} | {
            name: value.value if isinstance(value, SizedValue) else value for name, value in inputs.items()
        }
        with use_language(get_client_language()), _collect_logged_warnings() as logged_warnings:
            try:
                with explain_import_errors():
                    result = cls.run(**arguments)
            except CalliError as error:
                raise CalliError(_describe_error(error, schema)) from error
        outputs = [
            SizedValue(value) if output.io_type.startswith("CALLI_") else value
            for output, value in zip(schema.outputs, result.outputs, strict=True)
        ]
        warnings = list(dict.fromkeys([*result.warnings, *logged_warnings]))
        return io.NodeOutput(*outputs, ui={"calli_warnings": warnings, **result.ui})
