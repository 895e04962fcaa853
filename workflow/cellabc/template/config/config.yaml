# README.md in this folder explains every setting and sheet column. `cellabc check` tests your edits.
# The values below are the defaults. Paths start from the project's folder.

# Barrier and scratch wells: a row for each well and time. CSV, TSV or Excel.
samples: config/samples.tsv
# Tracked cells: a row for each file. Give either sheet, or both.
# tracks: config/tracks.tsv

# The folder that the sheets' file names start from, and the one for all that a run makes.
data_dir: .
results: results
seed: 1

# True values for the sheet's synthetic `example:` rows. Remove this line along with those rows.
example: resources/example.yaml

# auto picks lattice or sheet from the kind of data, and paper for the `example:` rows.
model: auto

# A cell's width is learnt from positions in a scratch, or carried as uncertain. If you know it, state it:
# lattice: {spacing_um: 18}

# For barrier assays: set these to your own well, barrier and counting regions.
barrier:
  well_diameter_um: 15600
  radius_um: 3186
  region_width_um: 700
  region_height_um: 500
  region_left_edges_um: [-3168, -2106, -702, 0, 1404, 2466] # From the colony's centre.

# For scratch assays: the field of view. null takes it from the images.
scratch:
  field_width_um: null
  field_height_um: null
  direction: null # The way that the scratch runs: horizontal or vertical.

# null estimates a parameter, [low, high] estimates it within that range, and a number fixes it.
parameters:
  D: null # Diffusivity in µm²/h.
  q: null # Adhesion, from 0 to 1.
  lambda: null # Proliferation rate in 1/h.

analyses:
  control: null # The condition that the others are compared with; null takes the sheet's first.
  # The one quantity that the experiment is judged by, such as {quantity: closure, time_h: 24}. Choose it before
  # you see the results. null takes the front speed, or what the data have in its place.
  primary: null
  confidence_level: 0.95

# For tracks.
walk:
  min_step_um: null # Steps no longer than this are jitter; null measures it.
  periods_h: [] # Such as [[1, 6], [6, 11]], in hours after wounding.
