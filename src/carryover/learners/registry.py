"""The learners by name.

Each is the package of that name beside this file. Its settings.py defines the `LearnerSettings` of
that name in capitals, its agent.py an `Agent` and its learner.py a `Learner`, as in protocol.py.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from pydantic import BaseModel, create_model

from carryover.learners.settings import LearnerSettings

LEARNERS = ("ppo", "sac", "td3")

if TYPE_CHECKING:
    LearnerName = str
else:
    LearnerName = Literal[LEARNERS]

Model = TypeVar("Model", bound=type[BaseModel])


def settings_class(name: str) -> type[LearnerSettings]:
    """Returns a learner's settings class, without importing NumPy or MuJoCo."""
    found: type[LearnerSettings] = _defined(name, "settings", name.upper())
    return found


def agent_class(name: str) -> Any:
    return _defined(name, "agent", "Agent")


def learner_class(name: str) -> Any:
    return _defined(name, "learner", "Learner")


def _defined(learner: str, module: str, name: str) -> Any:
    return getattr(import_module(f"carryover.learners.{learner}.{module}"), name)


def with_field_for_each_learner(
    field: Callable[[type[LearnerSettings]], Any],
) -> Callable[[Model], Model]:
    """Decorates a model. `field` gives a field's type and default, from a learner's settings."""

    def extended(model: Any) -> Any:
        fields = {name: field(settings_class(name)) for name in LEARNERS}
        return create_model(model.__name__, __base__=model, __module__=model.__module__, **fields)

    return extended
