"""pip asks an sdist's build backend for its metadata, even to download it. glslang's would compile it all."""

import shutil
from pathlib import Path


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    """Give pip the metadata that the sdist already has."""
    name = "cmeel_glslang.dist-info"
    Path(metadata_directory, name).mkdir()
    shutil.copyfile("PKG-INFO", Path(metadata_directory, name, "METADATA"))
    return name
