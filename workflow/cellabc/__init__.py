"""Motility, adhesion, proliferation, bias and persistence from cell images and tracks."""

import lazy_loader

# Names load on first use, so that a job pays only for the libraries that it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "assays.simulate": ["simulate_colony"],
        "imaging.colony": ["measure_colony"],
        "imaging.gap": ["measure_gap"],
        "imaging.nuclei": ["find_nuclei"],
        "inference.posterior": ["Posterior"],
        "inference.sampler": ["asmc"],
        "inputs.track_files": ["read_tracks"],
        "tracks.fit": ["fit_walk"],
        "tracks.wound": ["Wound"],
    },
)
