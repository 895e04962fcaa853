"""Write the chance of seeing a change for each number of replicates, and what to add to the experiment."""

from cellabc.files import read_json
from cellabc.jobs import start_job
from cellabc.report.plan_tables import tabulate_advice, tabulate_plan
from cellabc.study.readouts import read_readouts
from cellabc.study.variation import from_animals, from_guesses, from_readouts, power_rows
from cellabc.tracks.summary import read_summary_table

start_job(snakemake.log[0])
params, sources = snakemake.params, list(map(str, snakemake.input))
plan, level, learnt, conditions = params.plan, params.analyses.confidence_level, [], 0
if params.readouts in sources:
    readouts = read_readouts(params.readouts)
    learnt += from_readouts(readouts, params.analyses, plan.conditions)
    conditions = readouts["treatment"].nunique()
animals = {group: read_summary_table(path) for path, group in params.tracks.items() if path in sources}
learnt += from_animals(animals, params.track_control, plan.conditions)
fits = [read_json(path) for path in sources if path.endswith(".json")]

rows = [*power_rows(learnt, plan, level, params.seed), *(row for fit in fits for row in fit["plan"])]
shown = {(row["quantity"], row["replicate"]) for row in rows}
guessed = [
    each for each in from_guesses(plan, conditions) if (each[0].quantity, each[0].replicate) not in shown
]
tabulate_plan([*rows, *power_rows(guessed, plan, level, params.seed)]).save(snakemake.output.plan)
tabulate_advice(row for fit in fits for row in fit["advice"]).save(snakemake.output.plan_advice)
