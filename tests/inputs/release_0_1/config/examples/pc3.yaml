# Three scratch assays of PC-3 cells (Browning, Jin, Plank and Simpson 2020, J R Soc Interface 17:20200143).
#   snakemake --cores 2 --configfile config/examples/pc3.yaml --config data_dir=FOLDER
samples: config/examples/pc3.tsv
data_dir: ../shared/data/scratch_pc3
results: results/pc3

# A PC-3 cell is about 24 µm wide.
lattice: {spacing_um: 24, time_step_h: 0.04, edge_closing_um: 96}
scratch: {field_width_um: 1440, field_height_um: 1900, direction: horizontal}
# Fit the first 18 h, and predict the cells at 36 h.
analyses: {fit_until_h: 18}
# A small field is cheap to simulate.
inference: {training: 6000}
