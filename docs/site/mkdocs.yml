# Build with: mkdocs build -f docs/site/mkdocs.yml
site_name: spl-framework
docs_dir: ..
site_dir: ../../build/site
exclude_docs: |
  /site/*
  !/site/style.css
  *.py
  __pycache__/
hooks: [hooks.py]
watch: [../../README.md, ../../spl_framework]
# The pages then also open straight from the disk.
use_directory_urls: false

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: /source/

# hooks.py appends the API reference.
nav:
  - Overview: index.md
  - Start:
      - start/training.md
      - start/solvers.md
      - start/wrong-labels.md
      - start/data.md
      - start/pretrained.md
      - start/reports.md
      - start/compare.md
      - start/cluster.md
      - start/self-pacing-anything.md
      - start/cli.md
  - Tasks:
      - Coreference: tasks/coref.md
      - Coreference from raw text: tasks/coref-text.md
      - Motifs: tasks/motif.md
      - Peaks and genomes: tasks/motif-genomes.md
      - Naming motifs: tasks/motif-names.md
      - Digits: tasks/digits.md
      - Objects: tasks/objects.md
      - Objects on a backbone: tasks/objects-backbone.md
      - Data sets for a detector: tasks/objects-exports.md
      - Tagging: tasks/chain.md
      - Tables: tasks/table.md
  - Extending:
      - Tutorial: extending/tutorial.md
      - extending/plugins.md
      - extending/checking.md
      - extending/development.md
  - Evidence:
      - evidence/reproduce.md
      - evidence/performance.md

theme:
  name: material
  # Web fonts would come from another host.
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy, toc.follow]
extra_css: [site/style.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # The anchors that a repository's viewer makes, so that one link serves both.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [../..]
          options:
            docstring_style: numpy
            docstring_section_style: list
            extensions: [members.py]
            filters: ["!^_", "^__(call|len)__$"]
            heading_level: 3
            inherited_members: true
            line_length: 88
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true
