# For `--sdm conda`. The host's site-packages come last on a job's path and would mix two builds,
# so every compiled dependency is listed here.
channels:
  - conda-forge
dependencies:
  - python >=3.11,<3.14
  - annotated-types
  - av >=14,<19
  - huggingface_hub >=0.30
  - jax >=0.6
  - jaxlib >=0.6 cpu*
  - jinja2
  - librosa >=0.11
  - matplotlib-base >=3.9
  - numba >=0.61
  - numpy >=2.0
  - optax >=0.2.4
  - pandas >=2.2
  - pillow >=10
  - psutil # joblib loads it if it is found
  - pydantic >=2.10
  - pyroomacoustics >=0.8
  - pysoundfile >=0.13
  - pyyaml
  - requests >=2.32
  - safetensors >=0.4
  - scikit-learn >=1.8
  - scipy >=1.14
  - soxr-python
  - threadpoolctl
