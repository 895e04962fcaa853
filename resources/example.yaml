# True values of the synthetic example. They are ours, chosen inside the ranges that Vo et al. (2015)
# report and with their trends; they are not that paper's measurements.
seed: 2015

# The example's wells are seeded and measured without error, as the paper assumes. This applies to
# rendered wells only: wells with a lab's own data take `bench` from the config.
bench:
  perfect: true

# D in µm²/h and lambda in 1/h, by cells seeded. Wells without proliferation have the same D and q.
densities:
  20000:
    - {until_h: 24, D: 230, q: 0.24, lambda: 0.039}
    - {until_h: 48, D: 330, q: 0.38, lambda: 0.039}
  30000:
    - {until_h: 24, D: 255, q: 0.37, lambda: 0.040}
    - {until_h: 48, D: 340, q: 0.56, lambda: 0.040}

# The paper's test point: Pm 0.1, q 0.2 and Pp 0.0012.
first_look:
  cells_seeded: 20000
  wells: 3
  periods:
    - {until_h: 24, D: 202.5, q: 0.2, lambda: 0.03}
