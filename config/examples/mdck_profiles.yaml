# Twelve expanding MDCK monolayers as radial density profiles (Falcó, Cohen, Carrillo and Baker, "Quantifying
# cell cycle regulation by tissue crowding").
#   snakemake --cores 2 --configfile config/examples/mdck_profiles.yaml --config data_dir=FOLDER
samples: config/examples/mdck_profiles.tsv
data_dir: ../shared/data/barrier_mdck_profiles
results: results/mdck_profiles
