"""carryover fit"""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from carryover.cli.terminal import AsJson, count, print_table, warn
from carryover.errors import InputError
from carryover.hashing import digest, file_digest
from carryover.saving import write_whole

if TYPE_CHECKING:
    from carryover.fitting.settings import FitSettings

_COLUMN = "The log's own names for time, qpos, qvel, action or episode, such as qpos=pos1,pos2."


def fit(
    logs: Annotated[list[Path], typer.Argument(help="CSV, JSON, NPZ or HDF5 files of one robot.")],
    output: Annotated[Path, typer.Option(help="The folder for robot.xml, fit.json and fit.png.")],
    xml_file: Annotated[Path | None, typer.Option(help="The robot's MJCF or URDF file.")] = None,
    robot: Annotated[
        str | None, typer.Option(help="A robot as a study names it, such as Hopper-v5.")
    ] = None,
    period: Annotated[
        float | None, typer.Option(help="The control period in seconds. Default: the log's.")
    ] = None,
    column: Annotated[list[str] | None, typer.Option(metavar="GROUP=A,B", help=_COLUMN)] = None,
    test: Annotated[list[Path] | None, typer.Option(help="A log that is only scored.")] = None,
    prior: Annotated[
        list[Path] | None, typer.Option(help="The fit of an earlier robot of the family.")
    ] = None,
    settings: Annotated[Path | None, typer.Option(help="A YAML file of settings.")] = None,
    as_json: AsJson = False,
) -> None:
    """Fit a robot's model to logs of its motion."""
    from carryover.fitting.couplings import with_couplings
    from carryover.fitting.folder import fit_files, why_unexplained
    from carryover.fitting.stored import MODEL, SUMMARY
    from carryover.fitting.subject import subject_of
    from carryover.shifts.physics import Physics
    from carryover.shifts.settings import Robot
    from carryover.study.document import Section
    from carryover.study.entries import named_robot

    source: Robot | Path | None = xml_file
    if robot:
        entry = Section()
        entry.update({"robot": robot} | ({"xml_file": xml_file} if xml_file else {}))
        source = Robot.model_validate(named_robot(entry, Path()))
    if not source:
        raise InputError("name the robot's model with --xml-file, or a robot with --robot")
    if xml_file and xml_file.resolve() == (output / MODEL).resolve():
        raise InputError(
            f"the fit would replace its own source, {xml_file}. Choose another --output"
        )
    _refuse_other_files(output)
    chosen = _settings(settings, period, column or [], {"test": test, "prior": prior})
    subject = with_couplings(subject_of(source, logs, chosen))
    subject.freedom(Physics(subject.model))
    for warning in subject.lifted_limits():
        warn(warning)
    _make(output)
    files = fit_files(subject)
    kept = _refuse_other_files(output)
    write_whole({output / name: content for name, content in (kept | files).items()})
    for name in kept:
        warn(f"the earlier {SUMMARY} has no checksum to show that it is unedited. It is now {name}")
    summary = json.loads(files[SUMMARY])
    logged, period = summary["log_period"], summary["control_period"]
    if abs(logged / period - 1) > 0.01:
        warn(
            f"the log's rate is not the control rate: its rows are {logged:.4g} s "
            f"apart, and the control period is {period:g} s. The fit follows the "
            "log's own times"
        )
    if not summary["explained"]:
        reason = why_unexplained(summary)
        warn(f"no parameters explain this log, so do not trust their values: {reason}")
    if as_json:
        print(files[SUMMARY].decode(), end="")
    else:
        _print(summary, output)


def _settings(
    file: Path | None, period: float | None, columns: list[str], paths: dict[str, list[Path] | None]
) -> "FitSettings":
    """The flags override the file."""
    from carryover.fitting.settings import FitSettings
    from carryover.study.document import Section, error_context, merged, read_document

    flags: dict[str, Any] = {"period": period} if period is not None else {}
    for group, equals, names in (each.partition("=") for each in columns):
        if not (equals and names):
            raise InputError(f"--column {group}: write GROUP=NAMES, as in qpos=pos1,pos2")
        flags.setdefault("columns", {})[group.strip()] = [n.strip() for n in names.split(",")]
    flags |= {
        key: [str(path.absolute()) for path in given] for key, given in paths.items() if given
    }
    try:
        written = read_document(file, "a fit's settings") if file else Section()
        with error_context(written, line=None):
            context = {"folder": file.parent if file else Path()}
            return FitSettings.model_validate(merged(written, flags), context=context)
    except InputError as error:
        raise InputError(f"{file}: {error}" if file else str(error)) from None


def _make(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot make the folder {folder}: {error}. Choose another --output"
        ) from None


def _refuse_other_files(folder: Path) -> dict[str, bytes]:
    """Raises InputError if `folder` has a fit's file that no fit wrote, or that was edited.

    Returns the copies to keep, by name: an older release's fit.json cannot show an edit.
    """
    from carryover.fitting.stored import FILES, SUMMARY, summary_bytes

    ours, copies = {}, {}
    with suppress(OSError, ValueError, KeyError, TypeError):
        summary = json.loads(content := (folder / SUMMARY).read_bytes())
        ours = {**summary["files"], SUMMARY: digest(summary_bytes(summary))}
        if "checksum" not in summary and "robot.xml" in ours:
            ours[SUMMARY], copies = digest(content), {f"fit-{digest(content)}.json": content}
    for path in (folder / name for name in FILES):
        if path.exists() and (path.is_dir() or file_digest(path) != ours.get(path.name)):
            raise InputError(
                f"{path} is not as a fit wrote it. Move it, or choose another --output"
            )
    return copies


def _print(summary: dict[str, Any], output: Path) -> None:
    error, parameters = summary["rollout_error"], summary["parameters"]
    print(
        f"RMS error of held-out rollouts of {summary['rollout_seconds']:g} s: "
        f"{error['source']:.3g} with the source model, {error['fitted']:.3g} with the fitted one, "
        f"and {error['hold']:.3g} for never moving."
    )
    print(f"Explained: {'yes' if summary['explained'] else 'no'}.")
    changed = {name: each for name, each in parameters.items() if each["changed"]}
    if not (changed or summary["action_delay"]):
        print("No fit was better than the source model, so robot.xml is the source.")
    milliseconds = 1000 * summary["control_period"]
    for name in ("action_delay", "velocity_delay"):
        if (delay := summary[name]) or name == "action_delay":
            late = f"{delay * milliseconds:.3g} ms ({delay:g} periods of {milliseconds:g} ms)"
            print(f"{name.replace('_', ' ').capitalize()}: {late}.")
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
    for group in (group for group in summary["confounded"] if changed.keys() & group):
        print(f"The log cannot tell these apart: {', '.join(group)}.")
    if changed and summary["relative_to"]:
        print(f"Masses and forces are relative to {', '.join(summary['relative_to'])}.")
    print(f"Wrote robot.xml, fit.json and fit.png in {output}.")
