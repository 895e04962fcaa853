# The papers' literal settings: snakemake --cores N --configfile config/paper.yaml
# This takes tens of core-hours. The tolerance of 0.1 is not reached within the paper's 62,000 data sets.
results: results_paper

bench:
  perfect: true

inference:
  training: 5000
  covariance: 100
  particles: 1000
  budget: 62000
  tolerance: 0.1
  reuse: false
  adjust: false

walk:
  methods: [abc]
  abc: {distance: hellinger, particles: 500, quantile: 0.1, budget: 200000, anchored: false, adjust: false}
