"""Train the posing or inbetweening model on a folder of BVH files with a clips.csv."""

import argparse
import sys
from dataclasses import fields, replace
from pathlib import Path

import torch

from ..errors import PoiseError
from .run import Recipe, Run

SHIPPED = {"posing": Recipe(steps=14000, width=448), "inbetween": Recipe(steps=28000, width=512)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=SHIPPED)
    parser.add_argument("clips", type=Path, help="the folder that holds clips.csv")
    parser.add_argument("out", type=Path, help="folder for weights, checkpoint and cache; a run in it is resumed")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--save-every", type=int, default=500, help="steps between checkpoints and scores")
    for field in fields(Recipe):
        kind = float if field.type is float else int
        parser.add_argument(f"--{field.name.replace('_', '-')}", type=kind, help="default: as the shipped model")
    arguments = vars(parser.parse_args())
    for name in ("threads", "save_every", *(field.name for field in fields(Recipe))):
        may_be_zero = name in ("seed", "weight_decay")
        if arguments[name] is not None and not (arguments[name] > 0 or (may_be_zero and arguments[name] == 0)):
            parser.error(f"--{name.replace('_', '-')} must be positive")
    changes = {field.name: arguments[field.name] for field in fields(Recipe) if arguments[field.name] is not None}
    torch.set_num_threads(arguments["threads"])
    try:
        recipe = replace(SHIPPED[arguments["model"]], **changes)
        Run(arguments["model"], recipe, arguments["clips"], arguments["out"]).train(arguments["save_every"])
    except PoiseError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
