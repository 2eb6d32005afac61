"""Tunes algorithms' defaults with Optuna, and writes them to evolution/presets/tuned.toml.

    python -m benchmarks.tune [--task T] [--candidates N] [--duels N] [--workers N] [ALGORITHM]...

Every algorithm gets the same runs. Each candidate has one, and sets every tunable setting to
between half and twice its present default. The best then meets the present defaults on fresh seeds,
and replaces them only if it wins. Reported results use seeds from 0, and tuning from 1,000.
"""

import argparse
import tomllib
from concurrent.futures import ProcessPoolExecutor
from functools import partial, reduce
from pathlib import Path
from statistics import mean

import msgspec
import optuna
import tomli_w

from pmbgnp.common.errors import InputError
from pmbgnp.evolution import presets
from pmbgnp.evolution.runs.conclusion import conclude
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.registry import algorithms_for
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.settings import resolve

TUNED = Path(presets.__file__).with_name("tuned.toml")
HEADING = "# Written by `python -m benchmarks.tune`. These override default.toml.\n\n"
FIRST_SEED, FIRST_DUEL_SEED = 1_000, 1_000_000
TRAITS = {
    "wall-following": ["noisy", "thesis-robot", "cpu", presets.USUAL_NODES]
}  # of its default run
# A setting that is switched off stays off.
TUNABLE = """
    population_size elites elite_share heats heat_generations doubling_generations node_cost
    judgment_nodes processing_nodes terminal_share selected_share model_floor smoothing
    learning_rate mutation_rate crossover_rate crossover_share tournament_size least_temperature
    forgetting sarsa_rate mean_rate least_deviation bad_weight largest_step replacement_share
    subtree_mutation_share sample_share mutate_again exploration episodes
""".split()  # noqa: SIM905


def fitness(values, seed):
    """Measure in the places of training, so that unseen ones stay unseen."""
    search = Search(resolve([Layer("tuning", values | {"seed": seed})]), threads=1)
    search.run()
    return conclude(search).estimate.fitness


def suggested(trial, defaults):
    values = {}
    for field in msgspec.inspect.type_info(type(defaults)).fields:
        if field.name in TUNABLE and (usual := getattr(defaults, field.name)):
            high = min(2 * usual, field.type.le or 2 * usual)
            if isinstance(field.type, msgspec.inspect.IntType):
                value = trial.suggest_int(field.name, (usual + 1) // 2, high, log=True)
            else:
                value = float(f"{trial.suggest_float(field.name, usual / 2, high, log=True):.2g}")
            values[field.name] = value
    return values


def tune(algorithm, task, evaluations, candidates, duels):
    """Give the settings that beat the defaults, which may be none, and the means of both."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    run = {"algorithm": algorithm, "task": task, "evaluations": evaluations}
    defaults = resolve([Layer("tuning", run)]).algorithm
    sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=max(3, candidates // 5))
    study, scored = optuna.create_study(direction="maximize", sampler=sampler), []
    while len(scored) < candidates:
        values = suggested(trial := study.ask(), defaults)
        try:
            scored.append((fitness(run | values, FIRST_SEED + len(scored)), values))
        except InputError:  # settings that do not go together cost no run
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
            if trial.number > 100 * candidates:
                raise
        else:
            study.tell(trial, scored[-1][0])
    _, best = max(scored, key=lambda pair: pair[0])
    seeds = range(FIRST_DUEL_SEED, FIRST_DUEL_SEED + duels)
    old, new = (mean(fitness(run | values, seed) for seed in seeds) for values in ({}, best))
    return best if new > old else {}, old, new


def store(algorithm, task, values):
    tables = tomllib.loads(TUNED.read_text("utf-8"))
    keys = algorithm, task, *TRAITS.get(task, [])
    reduce(lambda table, key: table.setdefault(key, {}), keys, tables).update(values)
    TUNED.write_text(HEADING + tomli_w.dumps(tables), "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("algorithms", nargs="*", help="default: all that fit the task")
    parser.add_argument("--task", default="wall-following")
    for name, usual in {
        "evaluations": 300_000,
        "candidates": 60,
        "duels": 10,
        "workers": 1,
    }.items():
        parser.add_argument(f"--{name}", type=int, default=usual)
    options = vars(parser.parse_args())
    names = options.pop("algorithms") or algorithms_for(options["task"])
    with ProcessPoolExecutor(options.pop("workers")) as pool:
        results = pool.map(partial(tune, **options), names)
        for name, (values, old, new) in zip(names, results, strict=True):
            print(f"{name}: defaults {old:.4g}, best candidate {new:.4g}", flush=True)
            if values:
                store(name, options["task"], values)


if __name__ == "__main__":
    main()
