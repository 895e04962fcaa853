# True values of the synthetic tracks. They are our own, chosen to echo the trends that Jones et al. (2015)
# describe; they are not that paper's measurements.
cell_types:
  macrophage:
    <<: &film
      tracks: 700
      steps: 24
      hours: 10
      start_um: [10, 440]
      resting_share: 0.1
      jitter_um: 0.2
      missed_share: 0.01
      # Each of w, p and b below is given at these distances from the wound, and is linear between them.
      at_um: [0, 400]
    step_um: 4
    periods:
      - {from_h: 0, w: [0.5, 0.5], p: [0.4, 0.4], b: [0.4, 0.55]}
      - {from_h: 6, w: [0.4, 0.4], p: [0.55, 0.5], b: [0.15, 0.6]}
  neutrophil:
    <<: *film
    step_um: 6
    periods:
      - {from_h: 0, w: [0.35, 0.35], p: [0.7, 0.88], b: [0.75, 0.3]}
      - {from_h: 6, w: [0.35, 0.35], p: [0.72, 0.88], b: [0.68, 0.3]}
studies:
  # (w, p, b). BM and BPRW1 are the paper's; the others, and the number and length of the tracks, are ours.
  reference_walks:
    BM: [0.5, 0.0, 0.0]
    PRW: [0.5, 0.8, 0.0]
    BRW: [0.5, 0.0, 0.8]
    BPRW1: [0.5, 0.7, 0.3]
    BPRW2: [0.3, 0.5, 0.8]
  tracks: 100
  steps: 51
  bins: 15
  unseen_turns: {walk: BPRW1, turns: 3, tracks: 60}
