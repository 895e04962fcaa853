# The embedded example: synthetic colonies and tracks. README.md in this folder explains every setting.
samples: config/samples.tsv
tracks: config/tracks.tsv
seed: 1

# The true values from which the sheets' `example:` rows are made. The example states its perfect bench there.
# Rendered wells are grown and fitted by the paper's model; your own get the model that suits their data.
example: resources/example.yaml

analyses:
  control: untreated
  # Mitomycin-C stops division alone, so these two share D and q in the sequential fits.
  sequential_priors: {untreated: Mitomycin-C}

walk:
  example: resources/example_tracks.yaml
  periods_h: [[1, 6], [6, 11]]
