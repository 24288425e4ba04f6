"""Timings of whole processes, from a cold start."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from calli_model.errors import CalliError
from calli_model.messages import translate
from calli_model.piece.compose import compose
from calli_model.piece.render import paint
from calli_model.pipeline import CalliPipeline

from .timing import PROMPT, Timing, measure_median_seconds, sample_text


def _time_command(name: str, *arguments: str, module: str = "calli_model.cli", repeat_count: int = 1) -> Timing:
    memory = [0]

    def run() -> None:
        command = [sys.executable, "-m", module, *arguments]
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                memory.append(process.memory_info().rss)
            time.sleep(0.01)
        if process.returncode:
            raise CalliError(translate("This command failed. Run it to see why: {command}", command=" ".join(command)))

    return Timing(name, measure_median_seconds(run, repeat_count), max(memory) / 1e9)


def run_benchmarks(pipe: CalliPipeline, full: bool) -> Iterator[Timing]:
    with tempfile.TemporaryDirectory() as directory:
        glyphs = pipe.write(sample_text(28), PROMPT)
        paint(compose(pipe, glyphs, "hall")[0]).image.save(f"{directory}/page.png")
        glyphs[0].image(3000).resize((4000, 3000)).convert("RGB").save(f"{directory}/photo.jpg")
        Path(directory, "style").mkdir()
        for glyph in glyphs[:5]:
            glyph.image().save(f"{directory}/style/{glyph.char}.png")
        style_options = ("-p", PROMPT, "-o", f"{directory}/out.png")
        font = ("font", "-p", PROMPT, "-o", f"{directory}/font.ttf")

        yield _time_command("--help", "--help", repeat_count=3)
        yield _time_command("styles", "styles", repeat_count=3)
        yield _time_command("write 28", "write", sample_text(28), *style_options, repeat_count=3)
        yield _time_command("write 5", "write", sample_text(5), *style_options, repeat_count=3)
        yield _time_command("write 280", "write", sample_text(280), *style_options)
        yield _time_command("restyle 12 megapixels", "restyle", f"{directory}/photo.jpg", *style_options)
        yield _time_command("split a page of 28", "split", f"{directory}/page.png", "--glyphs", f"{directory}/split")
        Path(directory, "names.txt").write_text("\n".join(sample_text(3) for _ in range(20)), "utf-8")
        pdf_options = ("-p", PROMPT, "-o", f"{directory}/out.pdf")
        yield _time_command("a batch of 20 names", "batch", f"{directory}/names.txt", *pdf_options)
        yield _time_command("a practice sheet of 14", "sheet", sample_text(14), *pdf_options)
        yield _time_command("a font of 128", *font, "--chars", sample_text(128))
        if full:
            lora = (f"{directory}/style", "--name", "bench", "--script", "楷书", "-o", f"{directory}/style.safetensors")
            yield _time_command("a LoRA from five samples", "lora", *lora, module="training")
            yield _time_command("a font of 6,763", *font, "--charset", "gb2312")


def time_peer(script: Path) -> Timing:
    """The script runs another generator, and ends by printing its seconds for one glyph."""
    result = subprocess.run([sys.executable, script], stdout=subprocess.PIPE, text=True, check=False)
    try:
        result.check_returncode()
        return Timing(f"{script.stem}, a glyph", float(result.stdout.split()[-1]))
    except (subprocess.CalledProcessError, ValueError, IndexError) as error:
        raise CalliError(
            translate("{script} must succeed, and end by printing its seconds per glyph.", script=script)
        ) from error
