# Nine scratch assays of PC-3 cells as density profiles (Jin et al. 2016, J Theor Biol 390:136).
#   snakemake --cores 2 --configfile config/examples/profiles.yaml --config data_dir=FOLDER
samples: config/examples/profiles.tsv
data_dir: ../shared/data/scratch_profiles
results: results/profiles

scratch: {field_width_um: 1900, field_height_um: 1430, direction: vertical}
