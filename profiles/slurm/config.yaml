# Each job of the workflow as a Slurm job. Needs the `slurm` extra; see docs/cluster.md.
executor: slurm
jobs: 32
latency-wait: 60
slurm-init-seconds-before-status-checks: 10
default-resources:
  mem_mb: 2000
  runtime: 30
# Locally these jobs take no core, since they only wait. Slurm needs them to ask for one.
set-threads:
  generate: 1
  debate: 1
  monitor: 1
set-resources:
  generate: {runtime: 720}
  debate: {runtime: 720}
  monitor: {runtime: 720}
