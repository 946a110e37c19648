"""carryover fit"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from carryover.cli.terminal import AsJson, count, print_table, warn
from carryover.errors import InputError
from carryover.hashing import digest, file_digest
from carryover.saving import write_whole

SUMMARY, MODEL, FIGURE = "fit.json", "robot.xml", "fit.png"


def fit(
    logs: Annotated[list[Path], typer.Argument(help="CSV, NPZ or HDF5 files of one robot.")],
    robot: Annotated[str, typer.Option(help="A MuJoCo robot of Gymnasium, such as Hopper-v5.")],
    output: Annotated[Path, typer.Option(help="The folder for robot.xml, fit.json and fit.png.")],
    xml_file: Annotated[Path | None, typer.Option(help="Your own model of the robot.")] = None,
    as_json: AsJson = False,
) -> None:
    """Fit a robot's model to logs of its motion."""
    from carryover.fitting.logs.reading import read_logs
    from carryover.fitting.predictor import Predictor
    from carryover.fitting.simulator import simulator_of, thorough_fit
    from carryover.fitting.summary import held_out, summary
    from carryover.shifts.settings import Robot
    from carryover.simulation.models import quiet, stop_profiling
    from carryover.study.document import Section
    from carryover.study.robots import named_robot

    entry = Section()
    entry.update({"robot": robot} | ({"xml_file": xml_file} if xml_file else {}))
    source = Robot.model_validate(named_robot(entry, Path()))
    if xml_file and xml_file.resolve() == (output / MODEL).resolve():
        raise InputError(
            f"the fit would replace its own source, {xml_file}. Choose another --output"
        )
    _refuse_other_files(output)
    log = read_logs(logs, source)
    _make(output)
    stop_profiling()
    predictor = Predictor(simulator_of(source), log)
    with quiet():
        found = thorough_fit(predictor)
        predictions = held_out(predictor, found)

    from carryover.fitting.figure import motion_png
    from carryover.fitting.mjcf import fitted_mjcf

    model = fitted_mjcf(source, predictor.simulator.physics, found.guess.vector, output)
    files = {MODEL: model.encode(), FIGURE: motion_png(predictor, predictions)}
    told = summary(predictor, found, predictions)
    told["files"] = {name: digest(content) for name, content in files.items()}
    text = json.dumps(told, indent=2)
    _refuse_other_files(output)
    files[SUMMARY] = f"{text}\n".encode()
    write_whole({output / name: content for name, content in files.items()})
    if not told["explained"]:
        warn(
            "no parameters explain this log, so do not trust their values. The robot may feel a "
            f"force that its model lacks, or the columns may be in another order. See {FIGURE}"
        )
    if as_json:
        print(text)
    else:
        _print(told, output)


def _make(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot make the folder {folder}: {error}. Choose another --output"
        ) from None


def _refuse_other_files(folder: Path) -> None:
    """An earlier fit's files may be replaced, unless they were edited."""
    try:
        ours = {SUMMARY: file_digest(folder / SUMMARY)}
        listed = json.loads((folder / SUMMARY).read_bytes())["files"]
        ours |= {name: listed[name] for name in (MODEL, FIGURE)}
    except (OSError, ValueError, KeyError, TypeError):
        ours = {}
    for path in (folder / name for name in (SUMMARY, MODEL, FIGURE)):
        if path.exists() and (path.is_dir() or file_digest(path) != ours.get(path.name)):
            raise InputError(
                f"{path} is not as a fit wrote it. Move it, or choose another --output"
            )


def _print(told: dict[str, Any], output: Path) -> None:
    error, parameters = told["error"], told["parameters"]
    print(
        f"Error on held-out rows: {error['source']:.2g} with the source model, "
        f"{error['fitted']:.2g} with the fitted one, and {error['noise']:.2g} from noise alone."
    )
    print(f"Action delay: {count(told['action_delay'], 'step')}.")
    changed = {name: each for name, each in parameters.items() if each["changed"]}
    print(f"Changed: {len(changed)} of {count(len(parameters), 'parameter')}.")
    rows = [
        (
            name,
            f"{each['source']:.4g} -> {each['fitted']:.4g}",
            f"95%: {each['low']:.4g} to {each['high']:.4g}",
            "" if each["identified"] else "not identified",
        )
        for name, each in changed.items()
    ]
    print_table(rows, "  ")
    for group in (group for group in told["confounded"] if changed.keys() & group):
        print(f"The log cannot tell these apart: {', '.join(group)}.")
    if changed and told["relative_to"]:
        print(f"Masses and forces are relative to {', '.join(told['relative_to'])}.")
    print(f"Wrote {MODEL}, {SUMMARY} and {FIGURE} in {output}.")
