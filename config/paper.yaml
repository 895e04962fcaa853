# The papers' own methods and sizes: snakemake --cores N --configfile config/paper.yaml
# docs/methods.md lists what the papers leave unsaid. This takes tens of core-hours, and `validation` hundreds.
# The tolerance of 0.1 is not reached within the paper's 62,000 data sets.
results: results_paper

model: paper

bench:
  perfect: true

inference:
  method: paper
  pilot_batch: 100
  training: 5000
  covariance: 100
  particles: 1000
  budget: 62000
  tolerance: 0.1

validation: {runs: 10, particles: 1000, tolerance: 0.1, budget: 2000000, step_simulations: 100}

walk:
  methods: [abc]
  quoted: abc
  min_step_um: 0
  abc: {distance: hellinger, particles: 500, quantile: 0.1, budget: 200000, anchored: false, adjust: false, split_peaks: false}
