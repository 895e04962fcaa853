# Snakemake reads this for every run in this folder.
# After a crash, redo the jobs that were cut off; samplers resume from their checkpoints.
rerun-incomplete: true
# One failed job does not stop the other conditions.
keep-going: true
# The default solves an integer programme whenever a job ends, and finds no better order here.
scheduler: greedy
