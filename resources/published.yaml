# Ranges of the posterior means that Vo, Drovandi, Pettitt and Pettet (2015) report for MM127 melanoma cells,
# over their treatments and densities. PLoS Computational Biology 11(12): e1004635, doi:10.1371/journal.pcbi.1004635.
# D is in µm²/h and lambda in 1/h. They are shown beside the synthetic example's estimates, and no fit uses them.
0-24 h: {D: [226, 268], q: [0.23, 0.39], lambda: [0.0383, 0.0404]}
24-48 h: {D: [311, 351], q: [0.32, 0.61], lambda: [0.0383, 0.0404]}
0-48 h: {lambda: [0.0383, 0.0404]}
