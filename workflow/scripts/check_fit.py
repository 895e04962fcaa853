"""Give each estimate of a fit its verdict."""

from cellabc.files import write_tsv
from cellabc.inference.posterior import Posterior
from cellabc.jobs import start_job
from cellabc.report.verdicts import with_verdicts
from cellabc.study.checks import conflicts, estimates, inherited_doubts
from cellabc.study.fitted import load_posterior

start_job(snakemake.log[0])
params, posterior = snakemake.params, Posterior.load(snakemake.input.samples)
sources = {f"{each.about.condition}, {each.label}": load_posterior(each.folder) for each in params.sources}
conflicting = conflicts(posterior, [(load_posterior(folder), names) for folder, names in params.priors])

inherited = inherited_doubts(sources)
table = estimates(
    posterior, params.periods, inherited, conflicting, params.assumed_radius_um, params.confidence_level
)
write_tsv(with_verdicts(table), snakemake.output.estimates)
