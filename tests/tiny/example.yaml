# True values of the tests' synthetic colonies.
seed: 1
bench: {perfect: true}
densities:
  2000:
    - {until_h: 6, D: 200, q: 0.25, lambda: 0.04}
    - {until_h: 12, D: 300, q: 0.4, lambda: 0.04}
first_look:
  cells_seeded: 2000
  wells: 2
  periods:
    - {until_h: 6, D: 200, q: 0.2, lambda: 0.03}
