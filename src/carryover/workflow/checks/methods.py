"""The checks on a study's methods, and on the source policies that they start from."""

from inspect import isfunction
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from carryover.errors import InputError
from carryover.inputs.files import PolicyFile, UserCode
from carryover.learners.policy import Act, Policy
from carryover.learners.registry import settings_class
from carryover.methods.base.context import NO_NOISE
from carryover.methods.base.method import HOOKS, Method
from carryover.methods.base.options import checked_options
from carryover.shifts.settings import Robot, Shift
from carryover.simulation.checks.effects import refuse_bad_ranges
from carryover.simulation.checks.state import missing_model, missing_state
from carryover.simulation.simulator import simulate
from carryover.study.document import Origins
from carryover.study.methods import Settings, UserMethod
from carryover.study.transfer import MethodEntry, Task, TransferPart
from carryover.transfer.policies import source_policy_of

_NEEDS_OF_A_SOURCE = ("starts_from_source", "samples_source")


class _Weights(NamedTuple):
    learner: str
    settings: dict[str, Any]
    """Those that shape its networks, as far as they are known."""


def check_methods(part: TransferPart, origins: Origins, warnings: list[str]) -> None:
    weights, sound, met = {}, set[str](), set[tuple[str, str]]()
    for label, method in part.source_methods.items():
        with origins.error_context("transfer", "methods", label):
            _check_source_method(label, method, part, [] if label in part.methods else warnings)
    for label, task in part.tasks.items():
        with origins.error_context("transfer", "tasks", label):
            try:
                weights[label] = None if task.after else _source_weights(part, task)
            except InputError as error:
                raise InputError(str(error), ("source_policy",)) from None
    for label, method in part.methods.items():
        with origins.error_context("transfer", "methods", label):
            found, options = _checked_class(label, method.settings, warnings)
            tasks = {n: task for n, task in part.tasks.items() if label in part.on(n).methods}
            declared = _declared(found, options)
            _refuse_missing_state(label, declared, tasks, met)
            copies, samples = "starts_from_source" in declared, "samples_source" in declared
            for name, task in tasks.items():
                entry = part.entry(name, label)
                learning, learner = entry.learning_on(task), entry.learner_on(task)
                noted = _check_learner(label, found, learner)
                warnings += [warning for warning in noted if warning not in warnings]
                if "needs_replay" in declared and not learning[learner].has_replay_buffer:
                    raise InputError(
                        f"with these settings {label!r} learns from replay buffers, and "
                        f"{learner.upper()} has none. Set `learner: sac`"
                    )
                _check_family(label, entry, found, options, (name, task), sound)
                needs_logs = hasattr(found, "uses_logs") and not method.budget_on(task)
                if (needs_logs or "needs_logs" in declared) and not task.logs:
                    raise InputError(
                        f"{label!r} takes no step on the target, and the task {name!r} has no "
                        "`logs` to learn from. Give it some, or raise `probe_steps` or its budget"
                    )
                if task.after:
                    _check_going_on(part, label, name, task.after, copies)
                    continue
                if samples and not weights[name]:
                    raise InputError(f"{label!r} cannot run on the task {name!r}, as {NO_NOISE}")
                is_foreign = task.source_method and not weights[name]
                if copies and not (is_foreign or isinstance(task.source_policy, PolicyFile)):
                    _refuse_other_weights(label, name, weights[name], learning)


def _check_going_on(part: TransferPart, label: str, name: str, after: str, copies: bool) -> None:
    """On the task `name`, the source policy is the method's own from the task `after`."""
    method, earlier = part.entry(after, label), part.tasks[after]
    if copies:
        settings = method.learning_on(earlier)[learner := method.learner_on(earlier)]
        own = _Weights(learner, settings.model_dump(mode="json", include=settings.shaping))
        _refuse_other_weights(
            label, name, own, part.entry(name, label).learning_on(part.tasks[name])
        )
    given = earlier.source_policy
    keeps_it = method.settings.kind in ("zero-shot", "residual")
    if keeps_it and isinstance(given, UserCode) and not isinstance(given.load(), Policy):
        raise InputError(
            f"{label!r} has no policy to go on from on {name!r}. On {after!r} it acts with "
            f"the function {given.name}, and code is never stored. Make that a carryover.Policy"
        )


def _check_source_method(
    label: str, method: MethodEntry, part: TransferPart, warnings: list[str]
) -> None:
    found = _checked_class(label, method.settings, warnings)
    if any(getattr(each, need, False) for each in found for need in _NEEDS_OF_A_SOURCE):
        raise InputError(f"{label!r} needs a source policy, so it cannot be a `source_method`")
    for task in (task for task in part.tasks.values() if task.source_method == label):
        _check_learner(label, found[0], method.learner_on(task))


def _check_family(
    label: str,
    entry: MethodEntry,
    method: type,
    options: Any,
    on: tuple[str, Task],
    sound: set[str],
) -> None:
    """Its ranges, history and critic. `sound` holds the ranges that were tried already."""
    name, task = on
    shifts = {key: value for key, value in options or () if isinstance(value, Shift)}
    for key, shift in shifts.items():
        if not shift.ranges:
            raise InputError("give at least one range, such as {uniform: [x0.5, x2]}", (key,))
        if (both := task.source_robot.shifted(shift).model_dump_json()) not in sound:
            refuse_bad_ranges(task.source_robot, shift, key)
            sound.add(both)
    if getattr(options, "needs_ranges", False) and not (shifts or task.source.ranges):
        raise InputError(f"{label!r} needs `ranges`, or ranges in the `source` of {name!r}")
    history = entry.history_on(task)
    if getattr(options, "default_history", 0) and not history:
        raise InputError(f"{label!r} needs a `history` of 1 or more", ("history",))
    if entry.settings.uses_source_policy and history < (task.history or 0):
        raise InputError(
            f"the source policy of {name!r} needs a history of {task.history}. Give the methods "
            "their own `history`, and the task none",
            ("history",),
        )
    learner = entry.learner_on(task)
    learning = entry.learning_on(task)[learner]
    reads_batches = getattr(method, "replay_batch", Method.replay_batch) is not Method.replay_batch
    if learning.is_privileged and learning.has_replay_buffer and reads_batches:
        message = f"{label!r} edits replay batches, so its critic cannot be privileged"
        raise InputError(f"{message}. Give it `{learner}: {{critic: plain}}`")


def _check_learner(label: str, method: type, learner: str) -> list[str]:
    """Refuse a method that cannot work with the learner, or give warnings."""

    def overrides(hook: str) -> bool:
        return getattr(method, hook, None) not in (None, getattr(Method, hook))

    works_with = getattr(method, "works_with", ())
    if works_with and learner not in works_with:
        raise InputError(
            f"{label!r} does not work with {learner.upper()}. Set `learner: {works_with[0]}`"
        )
    if works_with:
        return []
    name, is_off_policy = learner.upper(), settings_class(learner).has_replay_buffer
    if is_off_policy and overrides("actor_advantages"):
        raise InputError(
            f"{label!r} has the hook `actor_advantages`, and {name} has no advantages. "
            "Set `learner: ppo`"
        )
    if not is_off_policy and overrides("replay_batch"):
        return [f"{label}: {name} never calls `replay_batch`. For that, set `learner: sac`."]
    return []


def _refuse_other_weights(
    label: str, task: str, source: _Weights | None, learning: dict[str, Any]
) -> None:
    learner = learning["learner"]
    needs = f"{label!r} starts from the source policy's weights, but the source policy of {task!r}"
    if source is None:
        raise InputError(
            f"{needs} has no weights that carryover can train. Give a stored run or a policy file "
            "as `source_policy`, or leave this method out"
        )
    if source.learner != learner:
        raise InputError(
            f"{needs} was not trained by {learner.upper()}. Give the task `learner: {learner}`, "
            f"or a `source_policy` that {learner.upper()} trained, or leave this method out"
        )
    own = learning[learner].model_dump(mode="json")
    for key, value in source.settings.items():
        if own[key] != value:
            raise InputError(
                f"{needs} has other layers. Set `{learner}: {{{key}: {str(value).lower()}}}`",
                (learner,),
            )


def _declared(method: Any, options: Any) -> set[str]:
    """Returns the needs that are true of a method. Its class or its options may state each."""
    names = ["starts_from_source", "samples_source"]
    names += ["needs_state", "needs_model", "needs_replay", "needs_logs"]
    return {name for name in names for each in (method, options) if getattr(each, name, False)}


def _refuse_missing_state(
    label: str, declared: set[str], tasks: dict[str, Task], met: set[tuple[str, str]]
) -> None:
    """`met` collects each task and need that has passed, so that no robot is checked twice."""
    needs = ("needs_state", "needs_model")
    need = next((name for name in needs if name in declared), None)
    for name, task in tasks.items():
        if need is None or (name, need) in met:
            continue
        met.add((name, need))
        source, target = task.source_robot, task.target_robot
        if reason := missing_state(source, target) if need == needs[0] else missing_model(source):
            raise InputError(
                f"{label!r} cannot run on the task {name!r}: {reason}. Leave this method out, or "
                "move that task to another study"
            )


def _source_weights(part: TransferPart, task: Task) -> _Weights | None:
    """None unless one of carryover's learners trains the policy. A given one must fit the robot."""
    if (policy := source_policy_of(task, None)) is None:
        entry, task = part.source_entry(task)
        is_users = isinstance(entry.settings, UserMethod)
        if is_users and entry.settings.method_class().policy is not Method.policy:
            return None
        settings = entry.learning_on(task)[learner := entry.learner_on(task)]
        return _Weights(learner, settings.model_dump(mode="json", include=settings.shaping))
    refuse_misfit(policy, task.source_robot)
    if isinstance(policy, Policy) and policy.trained_by:
        return _Weights(policy.trained_by, {"hidden": list(policy.widths[1:-1])})
    return None


def refuse_misfit(policy: Act, robot: Robot) -> None:
    simulator = simulate(robot, 1, np.random.default_rng(0))
    sizes = simulator.observations.shape[1], len(simulator.engine.low)
    needs = f"{robot.name} has {sizes[0]} observations and {sizes[1]} actions"
    if isinstance(policy, Policy):
        inputs, *_, outputs = policy.widths
        if (inputs, outputs) != sizes:
            raise InputError(
                f"this policy's shape is {inputs} in and {outputs} out, which does not fit: "
                f"{needs}. Use it on a task of its own robot"
            )
        return
    try:
        action = policy(simulator.observations)[0]
    except Exception as error:
        raise InputError(f"{needs}, and on one the policy raised {error!r}") from None
    if action.shape != sizes[1:] or not np.isfinite(action).all():
        raise InputError(f"{needs}, but the policy gave {action.tolist()}, of shape {action.shape}")


def _checked_class(label: str, settings: Settings, warnings: list[str]) -> tuple[Any, Any]:
    """The method's class and its options."""
    found = settings.method_class()
    if not (isinstance(found, type) and hasattr(found, "learn") and hasattr(found, "policy")):
        name = settings.code.name if isinstance(settings, UserMethod) else label
        raise InputError(f"{name} is no method. Derive it from carryover.Method", ("kind",))
    own = {name for kind in found.__mro__ if kind is not Method for name in vars(kind)}
    for name, hook in product(sorted(own), HOOKS):
        is_function = isfunction(getattr(found, name, None)) and not name.startswith("_")
        if is_function and hook not in own and _slips(name.lower()) & _slips(hook):
            warnings.append(f"{label}: carryover never calls `{name}`. Did you mean `{hook}`?")
    if "parameters" in own and not own & {"loss", "weight_loss"} and issubclass(found, Method):
        warnings.append(f"{label}: `parameters` are trained through `loss`, which it lacks.")
    return found, checked_options(found, settings.written)


def _slips(word: str) -> set[str]:
    """Two words share one of these if a letter is added, dropped, changed or swapped."""
    return {word[:at] + word[at + 1 :] for at in range(len(word) + 1)}
