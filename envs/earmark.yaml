# For `--sdm conda`. conda-forge lacks some of these for this Python, so pip brings them all.
# `make pins` rewrites the list.
channels:
  - conda-forge
dependencies:
  - python 3.15.*
  - pip
  - pip:
      - annotated-types==0.9.0
      - apprise==2.5.1
      - av==19.2.0
      - cloudpickle==3.1.3
      - huggingface-hub==2.9.0
      - jax==0.12.2
      - jinja2==3.1.6
      - joblib==1.6.0
      - librosa==1.1.0
      - matplotlib==3.11.2
      - numba==0.68.1
      - numpy==2.5.5
      - optax==0.2.9
      - paho-mqtt==2.2.0
      - pandas==3.1.2
      - pillow==13.1.0
      - pydantic==2.14.4
      - pygments==2.21.1
      - pyroomacoustics==0.11.1
      - python-dateutil==4.0.0
      - pyyaml==6.0.5
      - requests==2.34.2
      - rich==15.0.0
      - safetensors==0.8.0
      - scikit-learn==1.10.0
      - scipy==1.18.1
      - soundfile==0.14.0
      - soxr==1.2.0
      - threadpoolctl==3.8.0
      - typer==0.37.1
