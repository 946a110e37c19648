"""The `meta` part of a study, resolved: every family carries all of its settings."""

from carryover.inputs.values import Spec
from carryover.matrixrl.family_settings import AnyFamily
from carryover.matrixrl.settings import AnyMethod, MetaRun


class MetaPart(Spec):
    families: dict[str, AnyFamily]
    methods: dict[str, AnyMethod]

    def run(self, family: str, method: str) -> "MetaRun":
        """That of seed 0, with the family's own settings for the method."""
        found, settings = self.families[family], self.methods[method].model_dump()
        own = settings | found.methods.get(method, {}) | {"kind": settings["kind"]}
        plain = found.model_copy(update={"methods": {}})
        return MetaRun.model_validate({"seed": 0, "family": plain, "method": own})
