# One expanding MDCK monolayer (Liu, Suh, Maini, Cohen and Baker, arXiv:2309.01476), as maps of cell density.
#   snakemake --cores 2 --configfile config/examples/mdck.yaml --config data_dir=FOLDER
samples: config/examples/mdck.tsv
data_dir: ../shared/data/barrier_mdck
results: results/mdck

barrier:
  well_diameter_um: 6000
  radius_um: 1426
  region_left_edges_um: [-2100, -1400, -700, 0, 700, 1400]
