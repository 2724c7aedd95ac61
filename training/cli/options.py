"""The options of the commands that `training` adds. The monitor finds `add_commands` by an entry point."""

from pathlib import Path

from monitor.cli.options import Adder, Wildcards, ranged

COLUMN_ROLES = ("file", "label", "speaker", "partition", "day", "visit", "time")
_RECIPE_HELP = "a TOML file, or: live, vetrab, compare19, compare19-boaw, fisher, egemaps, encoder, table and others"


def add_commands(add: Adder) -> None:
    train = add("train", "training.cli.commands:train", "train a model on a labelled corpus")
    train.add_argument("recipe", metavar="RECIPE", help=_RECIPE_HELP)
    train.add_argument("--out", type=Path, required=True, metavar="MODEL", help="the model file to write")

    evaluate = add("evaluate", "training.cli.commands:evaluate", "measure a model on a corpus")
    evaluate.add_argument("model", metavar="MODEL", help="a model file, or: starter")
    evaluate.add_argument("--partition", choices=("train", "devel", "test"), help="only these clips")
    evaluate.add_argument("--json", action="store_true", help="print the metrics as JSON")
    evaluate.add_argument("--report", type=Path, metavar="FILE", help="write an HTML page with a plot")
    for command, clips in ((train, "test and unlabelled (in a cross-validation: all)"), (evaluate, "all")):
        command.add_argument("--predictions", type=Path, metavar="FILE", help=f"CSV for {clips} clips")

    study = add("study", "training.cli.commands:study", "write a paper's tables, and compare systems")
    study.add_argument(
        "recipe", nargs="?", default="vetrab", metavar="RECIPE", help="default: vetrab; rivals compares all systems"
    )
    study.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="for CSV files and report.html")

    features = add("features", "training.cli.features:features", "export LLDs, bags, functionals or a codebook")
    features.add_argument("files", nargs="*", action=Wildcards, metavar="FILE", help="recordings, instead of --data")
    features.add_argument("--llds", type=Path, metavar="OUT", help="write LLDs and deltas (.csv or .arff)")
    features.add_argument("--bags", type=Path, metavar="OUT", help="write bags (.csv or .arff)")
    features.add_argument("--functionals", type=Path, metavar="OUT", help="write ComParE's 6373 (.csv or .arff)")
    features.add_argument("--egemaps", type=Path, metavar="OUT", help="write eGeMAPS's 88 (.csv or .arff)")
    features.add_argument(
        "--labels", action="store_true", help="add the speaker, the label and the like, as last columns"
    )
    features.add_argument("--save-codebook", type=Path, metavar="OUT", help="write an openXBOW codebook")
    features.add_argument("--member", type=ranged(int, 1, 64), metavar="N", help="use only this member of --model")
    words = features.add_mutually_exclusive_group()
    words.add_argument("--model", metavar="FILE", help="take the front end and the words from this model")
    words.add_argument("--codebook", type=Path, metavar="FILE", help="take the words from an openXBOW codebook")

    for command in (train, study):
        command.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change the recipe")
    for command in (train, evaluate, study):
        command.add_argument("--features", type=Path, metavar="FILE", help="a table of your own features for the clips")
    for command in (train, evaluate, study, features):
        option = command.add_argument
        several = "; give it again to add another" if command in (train, study) else ""
        action = "append" if several else "store"
        purpose = f"a table or a folder{several}"
        option("--data", type=Path, action=action, required=command is not features, metavar="PATH", help=purpose)
        for role in COLUMN_ROLES:
            option(f"--{role}-column", metavar="NAME", help=f"the table's column for the {role}")
        option(
            "--group-column", action="append", default=[], metavar="NAME", help="a grouping (default: sex or gender)"
        )
        option("--jobs", type=ranged(int, 1, 1024), metavar="N", help="threads (default: every core)")
        option("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
        option("--cache", type=Path, metavar="FOLDER", help="where to keep intermediate results")
        option("--cache-limit", type=ranged(float, 0, 1e6), metavar="GB", help="prune to this (default: 20)")
