# The whole workflow on small synthetic colonies, for tests. Run it from the repository's root.
samples: tests/tiny/samples.tsv
tracks: config/tracks.tsv
example: tests/tiny/example.yaml

lattice: {time_step_h: 0.1}
barrier:
  well_diameter_um: 3600
  radius_um: 900
  region_width_um: 360
  region_height_um: 360
  region_left_edges_um: [-900, -180, 540]
analyses: {control: untreated, sequential_priors: {untreated: Mitomycin-C}}
inference: {pilot_batch: 60, training: 400, particles: 200, budget: 300, enough_ess: 30}
validation: {runs: 2, particles: 50, tolerance: 2, step_simulations: 10}
calibration: {experiments: 10, complete_runs: 1}

walk:
  example: resources/example_tracks.yaml
  periods_h: [[1, 11]]
  windows_um: [[0, 200], [200, 400]]
  abc: {particles: 100, budget: 2000}
  calibration_experiments: 10
