"""`run --reuse`: keeping runs across a change of code, once a retrained one shows no difference."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from carryover.staleness.decision import without_code
from carryover.staleness.reads.current import CODE_KINDS
from carryover.store.folder import PROVENANCE, READS, StoredRun, open_run, seal, write_json
from carryover.store.store import Store, Tell, copy_run
from carryover.study.run import Run
from carryover.workflow.plan import Plan
from carryover.workflow.reusable_runs import ReusableRuns

Train = Callable[[list[Run]], None]


def reuse(
    plan: Plan, patterns: Sequence[str], excepted: set[str], train: Train, tell: Tell
) -> None:
    """Have `train` do one run of each task and method, and keep the others if it is the same.

    Source policies go first, since the rest depend on them.
    """
    chosen = {run.path for run in plan.with_sources(plan.matching(patterns, "--reuse"))} - excepted
    for depth in sorted({len(run.lineage) for run in plan.runs}):
        reusable, groups = ReusableRuns(plan, lambda message: None), defaultdict(list)
        for run in reusable.missing:
            if run.path in chosen and len(run.lineage) == depth:
                near = (old for old, stale in reusable.near_misses(run) if stale.is_code_alone)
                if earlier := next(near, None):
                    # Runs that other code made, or sources with other settings, are judged apart.
                    groups[run.task, run.method, _setup(run), _code(earlier)].append((run, earlier))
        if not groups:
            continue
        digests = {group: pairs[0][1].digest_with_files for group, pairs in groups.items()}
        train([pairs[0][0] for pairs in groups.values()])
        for group, ((tested, _), *rest) in groups.items():
            witness, name = open_run(plan.folder(tested)), f"{tested.task}/{tested.method}"
            if witness.digest_with_files != digests[group]:
                tell(f"{name}: seed {tested.spec.seed} gave another result, so all seeds retrain.")
                continue
            tell(f"{name}: seed {tested.spec.seed} gave the same result. Runs kept: {len(rest)}.")
            for run, earlier in rest:
                _adopt(plan, run, earlier, witness)


def _setup(run: Run) -> str:
    return repr(without_code(run.identity["run"]) | {"seed": None})


def _code(run: StoredRun) -> str:
    code = [read for read in run.json(READS) if read["kind"] in CODE_KINDS]
    return repr([run.json("spec.json")["code"], code])


def _adopt(plan: Plan, run: Run, earlier: StoredRun, witness: StoredRun) -> None:
    """Store `earlier`'s results as `run`, which then depends on the code that `witness` read."""
    store = Store.default()
    reads = [read for read in earlier.json(READS) if read["kind"] not in CODE_KINDS]
    reads += [read for read in witness.json(READS) if read not in reads]
    how = {
        "from_key": earlier.key,
        "same_digest_in": f"seed{witness.json('spec.json')['run']['seed']}",
    }
    with store.lock(run.key, lambda: None):
        folder = store.partial(run.key)
        copy_run(earlier, folder)
        write_json(folder / "spec.json", run.identity)
        write_json(folder / READS, reads)
        made_by = {"libraries": earlier.libraries, "numerics_probe": earlier.probe}
        write_json(folder / PROVENANCE, earlier.provenance | made_by | {"kept_by_reuse": how})
        seal(folder, run.key, earlier.checksums, earlier.source_digest)
        copy_run(store.finish(folder), plan.folder(run))
