# snakemake --profile profiles/slurm
executor: slurm
# The most jobs in the queue at once.
jobs: 50
# The most threads of one job. Unset, they would be capped at the login node's count.
cores: 16
# Light rules run where Snakemake does.
local-cores: 2
# Each retry doubles a rule's memory and triples its time, and samplers resume from their checkpoints.
retries: 2
rerun-incomplete: true
keep-going: true
latency-wait: 60
# The number of jobs that share each set of training or calibration simulations.
set-scatter:
  simulations: 8
# If your cluster has no defaults for these, remove the # signs and fill them in.
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition
