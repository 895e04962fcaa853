# Zebrafish neutrophils round a laser wound, tracked in Imaris by the Sarris lab (MIT licence):
# samplecelltracks.xls in the repository LeukocyteMotionAndDynamics/NeutrophilSwarming. From the checkout:
#   snakemake --cores 2 --configfile config/examples/neutrophils.yaml --config data_dir=FOLDER
tracks: config/examples/neutrophils.tsv
data_dir: ../shared/data/neutrophils
results: results/neutrophils
walk:
  # The film lasts 80 minutes. The time of wounding is uncertain by 3 minutes, so it counts from frame 0.
  periods_h: [[0, 0.5], [0.5, 1.5]]
  windows_um: [[0, 40], [20, 60], [40, 80], [60, 120]]
