"""Train the posing, inbetweening, generator or capture model on a folder of BVH files with a clips.csv."""

import argparse
import sys
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

import torch

from ..errors import PoiseError
from .generator.run import GeneratorRun
from .run import OPTIMISERS, PRECISIONS, Recipe, Run, read_checkpoint

# The first stage of each shipped model. docs/models.md gives the second.
SHIPPED = {
    "posing": Recipe(steps=14000, width=448),
    "inbetween": Recipe(steps=28000, width=512),
    "generator": Recipe(steps=12000, width=256, blocks=8, batch=2048, learning_rate=2e-3, optimiser="soap"),
    "capture": Recipe(steps=3000, width=320, learning_rate=2e-3, optimiser="soap"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=SHIPPED)
    parser.add_argument("clips", type=Path, help="the folder that holds clips.csv")
    parser.add_argument("out", type=Path, help="folder for weights, checkpoint and cache; a run in it is resumed")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--save-every", type=int, default=500, help="steps between checkpoints and scores")
    parser.add_argument("--start-from", type=Path, help="weights (.npz) that a new run goes on from")
    for name, choices in (("--optimiser", OPTIMISERS), ("--precision", PRECISIONS)):
        parser.add_argument(name, choices=choices, help="default: as the checkpoint, or the shipped first stage")
    numbers = [field for field in fields(Recipe) if field.type is not str]
    for field in numbers:
        kind = float if field.type is float else int
        parser.add_argument(
            f"--{field.name.replace('_', '-')}",
            type=kind,
            help="default: as the checkpoint, or the shipped first stage",
        )
    arguments = vars(parser.parse_args())
    for name in ("threads", "save_every", *(field.name for field in numbers)):
        may_be_zero = name in ("seed", "weight_decay")
        if arguments[name] is not None and not (arguments[name] > 0 or (may_be_zero and arguments[name] == 0)):
            parser.error(f"--{name.replace('_', '-')} must be positive")
    changes = {field.name: arguments[field.name] for field in fields(Recipe) if arguments[field.name] is not None}
    torch.set_num_threads(arguments["threads"])
    try:
        model, out = arguments["model"], arguments["out"]
        checkpoint = out / f"{model}.pt"
        recipe = Recipe(**read_checkpoint(checkpoint)["recipe"]) if checkpoint.exists() else SHIPPED[model]
        start = GeneratorRun.on_corpus if model == "generator" else partial(Run, model)
        run = start(replace(recipe, **changes), arguments["clips"], out, start_from=arguments["start_from"])
        run.train(arguments["save_every"])
    except PoiseError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
