# Each table job and notebook as a Slurm job. Needs the `slurm` extra; see docs/cluster.md.
executor: slurm
jobs: 32
latency-wait: 60
slurm-init-seconds-before-status-checks: 10
default-resources:
  mem_mb: 2000
  runtime: 30
