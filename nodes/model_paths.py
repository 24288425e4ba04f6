"""The directories in which ComfyUI keeps Calli's files."""

import logging
import shutil
from pathlib import Path

import folder_paths

from calli_model import defaults
from calli_model.errors import CalliError
from calli_model.messages import translate
from calli_model.options import FONT_SUFFIXES

PACK_DIRECTORY = Path(__file__).parent.parent
CHECKPOINTS, LORAS, FONTS = "calli_checkpoints", "calli_loras", "calli_fonts"  # keys of extra_model_paths.yaml
_SUFFIXES = {CHECKPOINTS: {".safetensors"}, LORAS: {".safetensors"}, FONTS: FONT_SUFFIXES}
_BUNDLED_FILES = {
    CHECKPOINTS: {"default (bundled)": defaults.CHECKPOINT},
    LORAS: {"example (bundled)": defaults.EXAMPLE_LORA},
    FONTS: {},
}


def get_default_directory(key: str) -> Path:
    """Return the documented directory of `key`, such as models/calli/loras, whatever other paths are configured."""
    return Path(folder_paths.models_dir, *key.split("_"))


def register_directories() -> None:
    """Create the model directories and add them to ComfyUI's search paths."""
    for key, suffixes in _SUFFIXES.items():
        folder_paths.add_model_folder_path(key, str(get_default_directory(key)))
        folder_paths.folder_names_and_paths[key][1].update(suffixes)
        try:
            get_default_directory(key).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            logging.warning("Calli could not create a model directory: %a", error)


def copy_example_images() -> None:
    """Copy the templates' images to the input directory, the only one that Load Image reads. No file is replaced."""
    input_directory = Path(folder_paths.get_input_directory())
    try:
        input_directory.mkdir(parents=True, exist_ok=True)
        for example_path in (PACK_DIRECTORY / "workflows" / "inputs").iterdir():
            if not (input_directory / example_path.name).exists():
                shutil.copyfile(example_path, input_directory / example_path.name)
    except OSError as error:
        logging.warning("Calli could not copy its example images to the input directory: %a", error)


def list_model_names(key: str) -> list[str]:
    return [*_BUNDLED_FILES[key], *folder_paths.get_filename_list(key)]


def get_model_path(key: str, name: str) -> Path:
    if path := _BUNDLED_FILES[key].get(name) or folder_paths.get_full_path(key, name):
        return Path(path)
    raise CalliError(
        translate(
            "There is no {name} in {directory}. Put it there, and press R to refresh the list.",
            name=name,
            directory=f"models/{key.replace('_', '/')}",
        )
    )


def resolve_input_path(name: str) -> Path:
    """Return the path of a file or directory inside ComfyUI's input directory."""
    input_directory = Path(folder_paths.get_input_directory()).resolve()
    path = (input_directory / name.strip()).resolve()
    if input_directory not in path.parents:
        raise CalliError(
            translate("{name} is outside ComfyUI's input directory. Move it there, and give its name.", name=name)
        )
    return path


def _fingerprint_files(paths: list[Path]) -> str:
    return repr([(path.name, path.stat().st_mtime_ns, path.stat().st_size) for path in paths if path.exists()])


def fingerprint_model(key: str, name: str | None) -> str:
    """Return a value that changes when the file is replaced. A linked `name` is None, so every file then counts."""
    return _fingerprint_files([get_model_path(key, each) for each in ([name] if name else list_model_names(key))])


def fingerprint_input_path(name: str | None) -> str:
    """Return a value that changes when the named input file, or any file in the named input directory, changes."""
    if not name or not name.strip():
        return ""
    path = resolve_input_path(name)
    return _fingerprint_files([path, *sorted(path.glob("**/*"))])
