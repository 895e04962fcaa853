"""Sample the posterior by adaptive SMC: on the emulator or, in the paper's method, on fresh simulations."""

import pandas as pd

from cellabc.assays.fit import load_design, load_method
from cellabc.files import read_json, write_tsv
from cellabc.inference.checkpoint import Checkpoint
from cellabc.inference.method import Sizes
from cellabc.inference.problem import count_rows, joined
from cellabc.jobs import provenance, start_job
from cellabc.study.mechanisms import with_variants
from cellabc.study.outcome import described
from cellabc.study.predictions import predictions
from cellabc.study.realised import with_realised
from cellabc.study.stages import borrowed_rows, earlier_results, lent_results, write_stage, write_table

start_job(snakemake.log[0])
inputs, params, output = snakemake.input, snakemake.params, snakemake.output
record = provenance(params, inputs)
checkpoint = Checkpoint(f"{output.samples}.checkpoint", record)

method = load_method(params.fit, Sizes(**params.sizes), snakemake.threads, checkpoint)
if inputs.stages:
    earlier = earlier_results(method, inputs.stages[0], inputs.tables, *inputs.stages[1:])
    counts = read_json(inputs.stages[0])["simulations"]
else:
    lent = lent_results(method, inputs.lent_regions, inputs.lent_tables)
    earlier = method.prepared(*lent)
    counts = {"borrowed": borrowed_rows(lent[1], earlier[1])}
counts["training"] = count_rows(earlier[1]) - sum(counts.values())
fitted, experiment = method.final(*earlier), method.problem.experiment

posterior = described(fitted, experiment, counts, provenance=record)
posterior = with_realised(posterior, fitted, load_design(params.fit)[0], method.problem)
with_variants(posterior, fitted, method.problem).save(output.samples)
# Without a column there would be no table.
factors = pd.DataFrame(fitted.factor_scores, columns=experiment.factors).reset_index(names="particle")
write_tsv(factors, output.factors)
write_tsv(fitted.wells, output.wells)
write_table(table := joined([earlier[1], fitted.added]), output.table)
write_stage(
    fitted.regions, output.regions, explained=method.explained(fitted.regions, table, fitted.regressions)
)
predicted = predictions(params.predicted, fitted.posterior, factors, snakemake.threads)
write_tsv(predicted.assign(data=params.data), output.predictions)
checkpoint.clear()
