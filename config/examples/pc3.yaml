# Three scratch assays of PC-3 cells (Browning, Jin, Plank and Simpson 2020, J R Soc Interface 17:20200143).
#   snakemake --cores 2 --configfile config/examples/pc3.yaml --config data_dir=FOLDER
samples: config/examples/pc3.tsv
data_dir: ../shared/data/scratch_pc3
results: results/pc3

scratch: {field_width_um: 1440, field_height_um: 1900, direction: horizontal}
