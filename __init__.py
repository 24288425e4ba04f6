"""ComfyUI's entry point. Nothing is imported until ComfyUI calls it, so other tools can import this file safely."""

WEB_DIRECTORY = "nodes/web"


async def comfy_entrypoint():
    import importlib.util
    import sys
    from pathlib import Path

    # The pack is not on sys.path, and must not be: its `nodes` and `training` would shadow other packs' modules.
    spec = importlib.util.spec_from_file_location("calli_model", Path(__file__).parent / "calli_model" / "__init__.py")
    sys.modules["calli_model"] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)

    from .nodes import CalliExtension

    return CalliExtension()
