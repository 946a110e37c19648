"""A transfer method's entry in a study. Each built-in one is a file in `carryover.methods`."""

from functools import cache
from importlib import import_module
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, JsonValue, SerializeAsAny, create_model

from carryover.errors import unknown
from carryover.inputs.files import UserCode
from carryover.inputs.fingerprints import PACKAGE
from carryover.methods.base.options import Options

BUILTIN_METHODS = sorted(path.stem.replace("_", "-") for path in PACKAGE.glob("methods/[a-z]*.py"))


class Settings(Options):
    """A built-in method's `Options`, with its kind."""

    kind: str

    def method_class(self) -> Any:
        return _builtin_class(self.kind)

    @property
    def written(self) -> dict[str, Any]:
        return self.model_dump(exclude={"kind"})

    @property
    def tuned_as(self) -> str:
        """The built-in method whose tuned learner settings this one gets by default."""
        return self.kind

    @property
    def uses_source_policy(self) -> bool:
        return bool(getattr(self.method_class(), "uses_source_policy", True))

    @property
    def uses_target(self) -> bool:
        return bool(getattr(self.method_class(), "uses_target", True))

    @property
    def cost(self) -> float:
        """A step's time over the plain learner's, or 0 if it does not learn on the target."""
        return float(getattr(self.method_class(), "cost", 1))


class UserMethod(Settings):
    """A method written as `kind: module:Class`. Planning a study does not run its code."""

    kind: Literal["user"] = "user"
    code: UserCode
    options: dict[str, JsonValue] = {}
    uses_source_policy: ClassVar[bool] = True
    uses_target: ClassVar[bool] = True
    cost: ClassVar[float] = 1.0
    tuned_as: ClassVar[str] = "scratch"

    def method_class(self) -> Any:
        return self.code.load()

    @property
    def written(self) -> dict[str, Any]:
        return self.options


@cache
def _builtin_class(kind: str) -> Any:
    module = import_module(f"carryover.methods.{kind.replace('-', '_')}")
    classes = (each for each in vars(module).values() if hasattr(each, "learn"))
    return next(each for each in classes if each.__module__ == module.__name__)


@cache
def settings_of(kind: str) -> type[Settings]:
    if kind == "user":
        return UserMethod
    if kind not in BUILTIN_METHODS:
        raise ValueError(unknown("method", kind, BUILTIN_METHODS))
    bases = (*filter(None, [getattr(_builtin_class(kind), "Options", None)]), Settings)
    return create_model(kind, __base__=bases, kind=(str, kind))


def _validated(value: Any) -> Settings:
    return (
        value if isinstance(value, Settings) else settings_of(value["kind"]).model_validate(value)
    )


MethodSettings = SerializeAsAny[Annotated[Settings, BeforeValidator(_validated)]]
