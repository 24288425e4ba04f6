"""Write the results as JSON, and as one HTML page with image grids."""

import base64
import io
import json
import math
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from calli_model.serialization.atomic_write import write_atomically
from calli_model.types import Array

from ..visualization import render_image_grid

type Table = Mapping[str, Mapping[str, float]]  # row -> column -> value; NaN marks one that could not be measured
type ImageRows = Mapping[str, Sequence[Array]]
_CSS = (
    "body{font:15px sans-serif;margin:2em}td,th{padding:.2em .7em;text-align:right}"
    "th:first-child{text-align:left}tr:nth-child(even){background:#f3f3f3}"
)


def _format_table(table: Table) -> str:
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    lines = ["<th></th>" + "".join(f"<th>{escape(column)}</th>" for column in columns)]
    for name, row in table.items():
        cells = (f"<td>{round(row[column], 4):g}</td>" if column in row else "<td></td>" for column in columns)
        lines.append(f"<th>{escape(name)}</th>{''.join(cells)}")
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _format_images(rows: ImageRows) -> str:
    lines = []
    for name, inks in rows.items():
        render_image_grid([inks[:14]], 88).save(png := io.BytesIO(), "PNG")
        source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        lines.append(f'<tr><th>{escape(name)}</th><td><img alt="" src="{source}"></td></tr>')
    return f"<table>{''.join(lines)}</table>"


def save_report(directory: Path, title: str, tables: Mapping[str, Table], images: Mapping[str, ImageRows]) -> Path:
    """Write results.json and index.html, and return the page's path."""
    tables = {
        heading: {
            name: {key: value for key, value in row.items() if math.isfinite(value)} for name, row in table.items()
        }
        for heading, table in tables.items()
    }
    with write_atomically(directory / "results.json") as temporary_path:
        temporary_path.write_text(json.dumps({"title": title, **tables}, indent=1, ensure_ascii=False), "utf-8")
    sections = [f"<h2>{escape(heading)}</h2>{_format_table(table)}" for heading, table in tables.items()]
    sections += [f"<h2>{escape(heading)}</h2>{_format_images(rows)}" for heading, rows in images.items()]
    with write_atomically(directory / "index.html") as temporary_path:
        temporary_path.write_text(
            f'<!doctype html><meta charset="utf-8"><title>{escape(title)}</title>'
            f"<style>{_CSS}</style><h1>{escape(title)}</h1>{''.join(sections)}",
            "utf-8",
        )
    return directory / "index.html"
