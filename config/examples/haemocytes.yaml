# Drosophila macrophages in three wounded films and an unwounded one: data/ in the repository
# nickelnine37/DrosophilaWoundAnalysis, cut to the columns track, frame, x_um and y_um. From the checkout:
#   snakemake --cores 2 --configfile config/examples/haemocytes.yaml --config data_dir=FOLDER
# The wounds' places were not recorded: the sheet's are where the tracks converge, and the fourth is a pretend one.
tracks: config/examples/haemocytes.tsv
data_dir: ../shared/data/haemocytes
results: results/haemocytes
analyses:
  control: unwounded
walk:
  periods_h: [[0, 0.5], [0.5, 1]]
  methods: [moments, exact]
