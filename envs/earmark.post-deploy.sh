#!/usr/bin/env bash
# Snakemake runs this in the new environment. soundfile prefers a libsndfile that a wheel brought,
# and would find the host's. This module hides that one, so it takes the environment's.
set -euo pipefail
packages=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
echo 'raise ImportError("libsndfile comes from conda")' >"$packages/_soundfile_data.py"
