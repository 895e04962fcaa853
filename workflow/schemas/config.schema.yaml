# For editors. Written from cellabc/inputs/config.py by tests/inputs/test_config_schema.py.
$schema: https://json-schema.org/draft/2020-12/schema
$defs:
  Analyses:
    additionalProperties: false
    properties:
      confidence_level:
        anyOf:
        - {exclusiveMinimum: 0, type: number}
        - {type: string}
        default: 0.95
        description: The level of the page's intervals, as 0.95 or 95%. One minus it is the rate of false findings.
      primary:
        $ref: '#/$defs/PrimaryEndpoint'
        default: {quantity: null, time_h: null}
      period_ends_h:
        anyOf:
        - items: {exclusiveMinimum: 0, type: number}
          type: array
        - {type: 'null'}
        default: null
        description: The times at which periods end. By default, each time at which all the wells seen are seen
          last.
      fit_until_h:
        anyOf:
        - {exclusiveMinimum: 0, type: number}
        - {type: 'null'}
        default: null
        description: Later rows are not fitted but predicted.
      control:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
        description: The condition that others are contrasted with. By default the sheet's first.
      sequential_priors:
        anyOf:
        - additionalProperties: {type: string}
          type: object
        - {type: 'null'}
        default: null
        description: For each proliferating condition, the non-proliferating one that shares its D and q.
    type: object
  Barrier:
    additionalProperties: false
    properties:
      well_diameter_um: {default: 15600, description: The side of the walled square lattice., exclusiveMinimum: 0,
        type: number}
      radius_um: {default: 3186, description: The radius within which cells are seeded., exclusiveMinimum: 0, type: number}
      region_width_um: {default: 700, description: A counting region's size along the transect., exclusiveMinimum: 0,
        type: number}
      region_height_um: {default: 500, description: A counting region's size across the transect., exclusiveMinimum: 0,
        type: number}
      region_left_edges_um:
        default: [-3168, -2106, -702, 0, 1404, 2466]
        description: Where each region starts, from the colony's centre.
        items: {type: number}
        maxItems: 24
        type: array
    type: object
  Bench:
    additionalProperties: false
    description: Typical sizes of the errors of a real bench. The data refine them; see docs/methods.md.
    properties:
      perfect: {default: false, description: 'Assume no error at all, as Vo et al. did.', type: boolean}
      batch_seeding_cv: {default: 0.13, description: Error in cell number that a batch shares., minimum: 0, maximum: 0.5,
        type: number}
      well_seeding_cv: {default: 0.13, description: Error in cell number from well to well., minimum: 0, maximum: 0.5,
        type: number}
      batch_radius_sd_um: {default: 20, description: Error in the starting radius or gap that a batch shares., minimum: 0,
        type: number}
      well_radius_sd_um: {default: 15, description: Error in the starting radius or gap from well to well., minimum: 0,
        type: number}
      edge_sd_um: {default: 30, description: Error in measuring a radius or a gap's width., minimum: 0, type: number}
      count_cv: {default: 0.02, description: Error in counting the cells of a region., minimum: 0, maximum: 0.5,
        type: number}
      isolated_sd: {default: 0.003, description: Error in measuring an isolated share., minimum: 0, maximum: 0.5,
        type: number}
    type: object
  Calibration:
    additionalProperties: false
    description: The size of the `calibration` target's colony and scratch scenarios.
    properties:
      experiments: {default: 300, description: 'Synthetic experiments in each scenario, each fitted by a complete
          run.', maximum: 100000, minimum: 10, type: integer}
      complete_runs: {default: 10, description: Those of them that are fitted again with another seed., maximum: 1000,
        minimum: 1, type: integer}
      foreign_experiments: {default: 40, description: 'Experiments for each generator of cells that no fitted model
          made, with 3 wells and again with 12.', maximum: 100000, minimum: 2, type: integer}
      scenarios:
        anyOf:
        - items: {type: string}
          type: array
        - {type: 'null'}
        default: null
        description: The names of the scenarios to run, as in the calibration's tables. By default all.
    type: object
  Inference:
    additionalProperties: false
    description: Sizes count simulated wells or, in the paper's method, simulations of all an analysis's wells.
    properties:
      method:
        default: emulator
        description: Emulate each well, or run ABC as Vo et al. did.
        enum: [emulator, paper]
        type: string
      pilot_batch: {default: 60, description: Simulations in each round of the pilot., minimum: 40, type: integer}
      training: {default: 800, description: Simulations in the pilot's region that the regression learns from.,
        maximum: 200000, minimum: 200, type: integer}
      particles: {default: 2000, description: The size of the posterior sample., maximum: 20000, minimum: 50, type: integer}
      budget: {default: 6000, description: The most simulations that the final stage may add., minimum: 0, type: integer}
      enough_ess: {default: 150, description: The emulator is refined until its error is that of the mean of this
          many independent draws., minimum: 0, type: number}
      reuse: {default: true, description: Let an analysis's simulations serve the emulators of others., type: boolean}
      covariance: {default: 100, description: Simulations that estimate W in the paper's method., minimum: 20, type: integer}
      tolerance: {default: 0, description: The paper's ASMC stops at this distance., minimum: 0, type: number}
    type: object
  Lattice:
    additionalProperties: false
    properties:
      spacing_um: {default: 18, description: 'The width of one site; about one cell. Left out, it is learnt from
          the positions in a scratch.', exclusiveMinimum: 0, type: number}
      time_step_h: {default: 0.04, description: The model's time step., exclusiveMinimum: 0, type: number}
      edge_closing_um: {default: 54, description: Gaps of up to twice this width are closed when a leading edge
          is traced., exclusiveMinimum: 0, type: number}
    type: object
  Plan:
    additionalProperties: false
    description: The next experiment; see docs/planning.md. A guess serves where the run does not show the variation.
    properties:
      direction:
        default: lower
        description: The way that the treatment is expected to change a quantity.
        enum: [lower, higher]
        type: string
      effect:
        anyOf:
        - {exclusiveMinimum: 0, type: number}
        - {type: string}
        default: 0.25
        description: 'The change to be seen, as a share of the control''s value: 0.25 or 25%.'
      conditions:
        anyOf:
        - {minimum: 2, maximum: 1000, type: integer}
        - {type: 'null'}
        default: null
        description: The conditions in the next experiment, with the control. By default as many as in this one.
      well_cv:
        anyOf:
        - {type: number}
        - {type: string}
        - additionalProperties:
            anyOf:
            - {type: number}
            - {type: string}
          type: object
        default: {}
        description: A guess at the sd between wells over their mean, by quantity. One number is for front_speed.
      batch_cv:
        anyOf:
        - {type: number}
        - {type: string}
        - additionalProperties:
            anyOf:
            - {type: number}
            - {type: string}
          type: object
        default: {}
        description: The same for the ratio of treated to control, between batches that hold both.
      animal_cv:
        anyOf:
        - {type: number}
        - {type: string}
        - additionalProperties:
            anyOf:
            - {type: number}
            - {type: string}
          type: object
        default: {}
        description: The same between animals. One number is for bias, persistence and speed.
    type: object
  PrimaryEndpoint:
    additionalProperties: false
    description: The one quantity by which the experiment is judged. Choose it before you see the results.
    properties:
      quantity:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
        description: A readout, a fitted quantity, or the tracks' bias, persistence or speed. The data set the default.
      time_h:
        anyOf:
        - {exclusiveMinimum: 0, type: number}
        - {type: 'null'}
        default: null
        description: The time of a readout, or the end of the front speed's window. By default the last that wells
          share.
    type: object
  Scratch:
    additionalProperties: false
    properties:
      field_width_um:
        anyOf:
        - {exclusiveMinimum: 0, type: number}
        - {type: 'null'}
        default: null
        description: The field of view along x. By default that of the images.
      field_height_um:
        anyOf:
        - {exclusiveMinimum: 0, type: number}
        - {type: 'null'}
        default: null
        description: The field of view along y. By default that of the images.
      direction:
        anyOf:
        - enum: [horizontal, vertical]
          type: string
        - {type: 'null'}
        default: null
        description: The way that the scratch runs in the field. By default as the images show.
      bands: {default: 8, description: Bands of distance from the scratch's middle in the density profile., maximum: 24,
        minimum: 2, type: integer}
    type: object
  Validation:
    additionalProperties: false
    description: The size of the `validation` target.
    properties:
      runs: {default: 5, description: Runs of each sampler., maximum: 100, minimum: 2, type: integer}
      particles: {default: 120, description: Particles in each run., maximum: 5000, minimum: 20, type: integer}
      tolerance: {default: 2, description: The distance at which ASMC and RSMC stop., exclusiveMinimum: 0, type: number}
      budget: {default: 60000, description: A run that has not reached the tolerance ends after this many data sets.,
        minimum: 100, type: integer}
      step_simulations: {default: 400, description: Wells at each time step., maximum: 10000, minimum: 10, type: integer}
    type: object
  Walk:
    additionalProperties: false
    description: Settings of the track analysis; see docs/tracks.md.
    properties:
      min_step_um:
        anyOf:
        - {minimum: 0, type: number}
        - {type: 'null'}
        default: null
        description: Steps no longer than this are jitter. By default it is measured, for each cell type.
      remove_drift: {default: true, description: 'Take each film''s drift from its steps, where resting cells or
          the geometry tell it from attraction.', type: boolean}
      registered: {default: false, description: 'State that the movies were registered, or are known not to drift,
          so that no verdict doubts it.', type: boolean}
      min_pairs: {default: 30, description: 'A window with fewer pairs of steps is reported, but not fitted.', minimum: 10,
        type: integer}
      periods_h:
        default: []
        description: '[from, to] in hours after wounding. With none, the whole recording is one period.'
        items:
          items: {minimum: 0, type: number}
          maxItems: 2
          minItems: 2
          type: array
        maxItems: 24
        type: array
      windows_um:
        anyOf:
        - items:
            items: {minimum: 0, type: number}
            maxItems: 2
            minItems: 2
            type: array
          maxItems: 24
          type: array
        - {type: 'null'}
        default: null
        description: '[from, to] in µm from the wound. They may overlap. By default about seven cover the cells.'
      methods:
        anyOf:
        - items:
            enum: [moments, exact, abc]
            type: string
          minItems: 1
          type: array
        - {type: 'null'}
        default: null
        description: The fits beside `moments`, which is always made. By default all; no `exact` with unseen turns.
      quoted:
        default: moments
        description: The fit whose bias and persistence the page gives; it joins `methods`. Comparisons are by moments.
        enum: [moments, exact, abc]
        type: string
      turns_per_frame: {default: 1, description: The turns that a cell makes from one frame to the next. Above 1
          there is no exact likelihood., maximum: 20, minimum: 1, type: integer}
      bins: {default: 13, description: Intervals of angle on each side of a transition matrix., maximum: 31, minimum: 5,
        type: integer}
      abc:
        $ref: '#/$defs/WalkAbc'
        default: {distance: hellinger, particles: 500, budget: 30000, quantile: 0.3, anchored: true, adjust: true,
          split_peaks: true}
      calibration_experiments: {default: 1000, description: Synthetic experiments for each method in the `calibration`
          target., minimum: 10, type: integer}
      example:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
        description: The true values behind the sheet's `example:` rows. Giving it also runs the studies of Jones
          et al.
    type: object
  WalkAbc:
    additionalProperties: false
    properties:
      distance:
        default: hellinger
        description: How far a simulated matrix is from the observed one.
        enum: [hellinger, trace, frobenius, spectral, infinity, one, kl_observed, kl_simulated]
        type: string
      particles: {default: 500, description: The size of the posterior sample., maximum: 20000, minimum: 100, type: integer}
      budget: {default: 30000, description: The most matrices that one fit may simulate., maximum: 10000000, minimum: 2000,
        type: integer}
      quantile: {default: 0.3, description: The quantile of one population's distances that is the next one's threshold.,
        maximum: 0.9, minimum: 0.05, type: number}
      anchored: {default: true, description: 'Simulate each step from the observed step before it, rather than whole
          tracks.', type: boolean}
      adjust: {default: true, description: Sharpen the posterior with the matrix's circular moments., type: boolean}
      split_peaks: {default: true, description: Give each well-separated peak of the particles a perturbation kernel
          of its own., type: boolean}
    type: object
additionalProperties: false
description: Settings of a cellabc run. Give `samples`, `tracks` or a guess under `plan`; the rest has defaults.
properties:
  samples:
    anyOf:
    - {type: string}
    - {type: 'null'}
    default: null
    description: The sheet of barrier and scratch wells.
  tracks:
    anyOf:
    - {type: string}
    - {type: 'null'}
    default: null
    description: The sheet of track files.
  data_dir: {default: ., description: The folder that relative paths in the sheets start from., type: string}
  results: {default: results, description: The folder for everything that the run makes., type: string}
  seed: {default: 1, description: Fixes every random draw., minimum: 0, type: integer}
  model:
    default: auto
    description: The model of colonies and scratches. `auto` picks it from the kind of data; see docs/models.md.
    enum: [auto, lattice, sheet, paper]
    type: string
  lattice:
    $ref: '#/$defs/Lattice'
    default: {spacing_um: 18.0, time_step_h: 0.04, edge_closing_um: 54.0}
  barrier:
    $ref: '#/$defs/Barrier'
    default:
      well_diameter_um: 15600.0
      radius_um: 3186.0
      region_width_um: 700.0
      region_height_um: 500.0
      region_left_edges_um: [-3168.0, -2106.0, -702.0, 0.0, 1404.0, 2466.0]
  scratch:
    $ref: '#/$defs/Scratch'
    default: {field_width_um: null, field_height_um: null, direction: null, bands: 8}
  parameters:
    additionalProperties:
      anyOf:
      - {minimum: 0, type: number}
      - items: {minimum: 0, type: number}
        maxItems: 2
        minItems: 2
        type: array
      - {type: 'null'}
    default: {}
    description: A number fixes a parameter, [low, high] bounds its uniform prior, and null leaves it free.
    type: object
  bench:
    $ref: '#/$defs/Bench'
    default: {perfect: false, batch_seeding_cv: 0.13, well_seeding_cv: 0.13, batch_radius_sd_um: 20.0, well_radius_sd_um: 15.0,
      edge_sd_um: 30.0, count_cv: 0.02, isolated_sd: 0.003}
  analyses:
    $ref: '#/$defs/Analyses'
    default:
      confidence_level: 0.95
      primary: {quantity: null, time_h: null}
      period_ends_h: null
      fit_until_h: null
      control: null
      sequential_priors: null
  inference:
    $ref: '#/$defs/Inference'
    default: {method: emulator, pilot_batch: 60, training: 800, particles: 2000, budget: 6000, enough_ess: 150.0,
      reuse: true, covariance: 100, tolerance: 0.0}
  validation:
    $ref: '#/$defs/Validation'
    default: {runs: 5, particles: 120, tolerance: 2.0, budget: 60000, step_simulations: 400}
  calibration:
    $ref: '#/$defs/Calibration'
    default: {experiments: 300, complete_runs: 10, foreign_experiments: 40, scenarios: null}
  example:
    anyOf:
    - {type: string}
    - {type: 'null'}
    default: null
    description: The file of true values from which the synthetic example is rendered.
  walk:
    $ref: '#/$defs/Walk'
    default:
      min_step_um: null
      remove_drift: true
      registered: false
      min_pairs: 30
      periods_h: []
      windows_um: null
      methods: null
      quoted: moments
      turns_per_frame: 1
      bins: 13
      abc: {adjust: true, anchored: true, budget: 30000, distance: hellinger, particles: 500, quantile: 0.3, split_peaks: true}
      calibration_experiments: 1000
      example: null
  plan:
    $ref: '#/$defs/Plan'
    default:
      direction: lower
      effect: 0.25
      conditions: null
      well_cv: {}
      batch_cv: {}
      animal_cv: {}
type: object
