"""The reference of the public API, from its signatures and docstrings."""

import inspect
import re
import textwrap
from functools import cached_property

from sources import wrapped

import carryover
from carryover.fitting.logs.log import Log
from carryover.fitting.simulator import FittedSimulator
from carryover.learners.off_policy.learner import ReplayBuffer
from carryover.learners.protocol import Agent, Learner
from carryover.learners.weights import Weights
from carryover.methods.base.context import Context
from carryover.methods.base.worlds import Source, Target
from carryover.shifts.randomising import Parameters

REACHED_BY_A_METHOD = {
    "self.context": Context,
    "self.context.target": Target,
    "self.context.source": Source,
    "self.context.source.parameters": Parameters,
    "self.context.source.fitted()": FittedSimulator,
    "self.context.logs": Log,
    "self.agent": Agent,
    "self.agent.weights": Weights,
    "self.learner": Learner,
    "self.learner.buffer": ReplayBuffer,
}
_CLASSES = {
    f"carryover.{name}": found
    for name in carryover.__all__
    if inspect.isclass(found := getattr(carryover, name))
}
SECTIONS = {"carryover": carryover, "carryover.Method": carryover.Method}
SECTIONS |= REACHED_BY_A_METHOD | _CLASSES
BUILT_BY_USERS = ("EpisodeTotals", "InputError", "Moments", "Policy")
INTERNAL = {
    "Agent": "accept_edits load method_parameters named sample_stored weight_loss",
    "Batch": "in_float32",
    "Context": "new_agent source_network",
    "FittedSimulator": "restored",
    "Log": "acting is_whole steps",
    "Method": "uses_target",
    "Moments": "load",
    "Policy": "from_arrays to_arrays trained_by",
    "ReplayBuffer": "add rows",
    "Shift": "at is_empty typical with_values",
}
"""Members that only carryover uses. Every other one without an underscore is listed."""


def _linked(text, first="", rest=""):
    text = re.sub(r"docs/(\w+\.md)", r"[\1](\1)", " ".join(text.split()))
    text = re.sub(r"`([\w.]+\.\w+)`", lambda name: _link(name[1], name[1]), text)
    return wrapped(text, first, rest)


def _link(name, title):
    return f"[`{name}`](#{title.lower().replace('.', '')})" if title in SECTIONS else f"`{name}`"


def _parsed(documented):
    """Returns a docstring's paragraphs, and the text under each heading such as "Args:"."""
    if not (text := documented.__doc__):
        raise SystemExit(f"{documented!r} is public. Give it a docstring, or list it in INTERNAL")
    paragraphs, headed = [], {}
    for block in inspect.cleandoc(text).split("\n\n"):
        if heading := re.match(r"(\w+):\n", block):
            headed[heading[1]] = textwrap.dedent(block[heading.end() :])
        else:
            paragraphs.append(block)
    return paragraphs, headed


def _entries(text):
    return dict(re.findall(r"^(\S[^:]*): (.*(?:\n .*)*)", text, re.MULTILINE))


def _bullets(entries, owner=""):
    def named(names):
        return ", ".join(_link(name, f"{owner}.{name}") for name in names.split(", "))

    return "\n".join(_linked(f"{named(key)}: {text}", "- ", "  ") for key, text in entries.items())


def _described(documented):
    paragraphs, headed = _parsed(documented)
    for block in paragraphs:
        items = re.split(r"^- ", block, flags=re.MULTILINE)[1:]
        yield "\n".join(_linked(item, "- ", "  ") for item in items) or _linked(block)
    if "Args" in headed:
        yield _bullets(_entries(headed["Args"]))
    if "Returns" in headed:
        yield _linked(f"**Returns:** {headed['Returns']}")
    for error, when in _entries(headed.get("Raises", "")).items():
        yield _linked(f"**Raises** `{error}`: {when}")


def _call(name, function):
    """The signature without its types, which the docstring gives together with the shapes."""
    given = inspect.signature(function).parameters.values()
    bare = [one.replace(annotation=one.empty) for one in given if one.name != "self"]
    return f"{name}{inspect.Signature(bare)}".replace("<factory>", "{}")


def _section(title, kind):
    name, hidden = kind.__name__, INTERNAL.get(kind.__name__, "").split()
    every = {n: getattr(kind, n) for n in kind.__all__} if kind is carryover else vars(kind)
    members = {
        n: one for n, one in every.items() if n not in hidden and (n[0] != "_" or n == "__call__")
    }
    attributes = _entries(_parsed(kind)[1].get("Attributes", ""))
    for each, member in members.items():
        if isinstance(member, property | cached_property):
            attributes.setdefault(each, " ".join(_parsed(member)[0]))
    fields = set(inspect.get_annotations(kind)) if kind is not carryover else {"SNAKEFILE"}
    fields -= {*hidden, *", ".join(attributes).split(", "), *getattr(kind, "model_fields", ())}
    if missing := sorted(field for field in fields if field[0] != "_"):
        raise SystemExit(f"Describe {missing} under `Attributes:` in the docstring of {name}")
    yield f"## `{title}`"
    if name in BUILT_BY_USERS:
        yield f"```text\n{_linked(_call(title, kind), rest='    ')}\n```"
    yield from _described(kind)
    if listed := getattr(kind, "model_fields", None):
        yield _linked(f"The fields are {', '.join(f'`{field}`' for field in listed)}.")
    if attributes:
        yield "**Attributes**"
        yield _bullets(attributes, "self" if kind is carryover.Method else title)
    for each, member in members.items():
        if inspect.isfunction(member):
            yield f"### `{_call(each, member)}`"
            yield from _described(member)


def api():
    return "\n\n".join(part for entry in SECTIONS.items() for part in _section(*entry))
