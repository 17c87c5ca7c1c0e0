# earmark run --profile slurm. Add your site's flags, such as
# --default-resources slurm_partition=short slurm_account=mine
executor: slurm
jobs: 100
# The most that one submission asks for, whatever its rules: a node of 4 CPUs and 8 GB, less what
# the system keeps. Neither limits how many submissions run at once.
cores: 4
resources:
  mem_mb: 7000
local-cores: 1 # on the login node, which also keeps downloads to one at a time
retries: 1 # a retry asks for twice the memory and time
latency-wait: 60
# Queueing costs more than these jobs do, so each submission carries several.
# A rule that is not named here is submitted job by job.
groups:
  synthesise_corpus: sources
  prepare_noise: sources
  simulate_room: sources
  measure_room: sources
  measure_condition: measure
  extract_features: extract
  score_folds: score
  gather_scores: gather
  fuse_scores: fuse
  compute_metrics: summarise
  write_tables: summarise
  draw_figures: summarise
group-components:
  sources: 8
  measure: 8
  extract: 8
  score: 24
  gather: 24
  fuse: 24
  summarise: 4
