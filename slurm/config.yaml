# Your site's settings. Nothing below this block names a partition or an account.
default-resources:
  slurm_partition: cpu
  gpu_partition: gpu  # without this line, networks run on CPUs
  torch_build: cu126  # from the P100 to the H200; newer cards need cu130
  # slurm_account: my-project
  mem_mb: 2000
  disk_mb: 1000
jobs: 50

executor: slurm
software-deployment-method: conda
# A retry asks for twice the memory and time, and training goes on from its last epoch.
retries: 2
rerun-incomplete: true
keep-going: true
latency-wait: 60
local-cores: 2
set-threads:
  ingest: 4  # each may hold a CBCT with its masks, about 1.3 GB
# Steps of a few seconds run on the submitting machine. These short ones share a job per fold.
groups:
  - train=network
  - score=network
  - embed=network
  - fine_tune=auto
  - pool=auto
  - mask_features=fusion
  - classify_fusion=fusion
  - select=signature
  - classify_signature=signature
# One small network leaves a card idle, so this many folds run side by side in a job, on one GPU.
group-components:
  - network=3
  - auto=3
