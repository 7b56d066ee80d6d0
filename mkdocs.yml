site_name: vkvision
site_description: Fast, exact image-processing kernels for Python on any Vulkan GPU
use_directory_urls: false  # so that the built site also opens from disk
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
hooks: [tools/gallery.py]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_missing_types: false}
            filters: ["!^_"]
            show_source: false
            show_root_toc_entry: false
            show_signature_annotations: false
            separate_signature: true
nav:
  - Getting started: index.md
  - install.md
  - conventions.md
  - arrays.md
  - Operators:
      - gallery.md
      - filters.md
      - geometry.md
      - per-pixel.md
      - photographs.md
      - statistics.md
      - features.md
      - matching.md
      - motion.md
      - objects.md
      - volumes.md
      - api.md
  - Guides:
      - pipelines.md
      - kernels.md
      - shaders.md
      - big-images.md
      - interop.md
      - processes.md
      - command.md
      - files.md
      - examples.md
      - from-opencv.md
      - from-scipy.md
      - from-acl.md
  - arithmetic.md
  - limits.md
  - performance.md
  - architecture.md
  - changelog.md
