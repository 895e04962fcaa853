"""What the lattice and the sheet share. The Snakefile imports this: keep it light.

docs/models.md gives the reasons for the priors.
"""

from cellabc.quantities import Parameter, Shape

MOTILITY = Parameter(
    *("D", "D", "µm²/h", "motility", (0, 50_000), 100),
    is_log=True,
    shape=Shape(350, 1.2),
    well_sd=0.2,
    batch_sd=0.2,
    model_sd=0.15,
)
PROLIFERATION = Parameter(
    *("lambda", "λ", "1/h", "proliferation", (0, 1), 0.03),
    is_log=True,
    shape=Shape(0.035, 0.7),
    well_sd=0.13,
    batch_sd=0.1,
    model_sd=0.25,
    # A cell cycle of 4 h.
    plausible=0.173,
    is_division=True,
)
LAG = Parameter("lag", "lag", "h", "lag", (0, 48), 4, shape=Shape(0, 7), off=0, is_added=True)
DELAY = Parameter(
    *("delay", "delay", "h", "further delay of division", (0, 48), 4),
    shape=Shape(0, 8),
    off=0,
    is_added=True,
    is_division=True,
)
LOSS = Parameter(
    *("loss", "loss", "1/h", "loss of cells", (0, 0.3), 0.002),
    is_log=True,
    # Counts fix λ less the loss. With an offset of about that difference, the ridge is straight in the logs.
    offset=0.04,
    shape=Shape(0, 0.42),
    well_sd=PROLIFERATION.well_sd,
    batch_sd=PROLIFERATION.batch_sd,
    source=PROLIFERATION.name,
    off=0,
    is_added=True,
)


def create_crowding_parameter(log_sd: float) -> Parameter:
    """Return the factor on how fast division first falls with density, whose prior has this sd."""
    return Parameter(
        *("crowding", "crowding", "", "sensitivity of division to crowding", (0, 10), 1),
        is_log=True,
        offset=0.05,
        shape=Shape(1, log_sd),
        off=1,
        is_added=True,
        is_division=True,
    )
