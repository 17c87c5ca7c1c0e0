# Given after public.yaml, this keeps only the two papers' experiments. `make papers` runs it.
name: papers
only: [scream_features, scream_noise, scream_reverb, scream_ablation, scream_metro, home, home_readings]
