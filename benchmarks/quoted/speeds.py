"""The figures of docs/benchmarks.md."""

from sources import OUTPUTS, markdown, output

PEERS = {"sb3": "SB3", "sbx": "SBX", "rltools": "RLtools"}


def _rates():
    rates = {}
    for row in output("speed"):
        rates.setdefault(row["robot"], {})[row["system"]] = row["steps_per_second"]
    return rates


def _against_peers(rate, ours, case):
    return [f"{rate[f'{p}-{case}']:,} ({ours / rate[f'{p}-{case}']:.1f}×)" for p in PEERS]


def training_speed():
    rows = []
    for robot, rate in _rates().items():
        ours = rate["carryover"]
        physics = f"{rate['physics']:,} ({ours / rate['physics']:.0%})"
        own_defaults = f"{rate['sb3-default']:,} ({ours / rate['sb3-default']:.1f}×)"
        rows.append(
            [robot, f"{ours:,}", physics, *_against_peers(rate, ours, "matched"), own_defaults]
        )
    header = ["Steps a second", "carryover", "bare physics", *PEERS.values(), "SB3, its defaults"]
    return markdown(header, rows)


def sac_speed():
    rows = [
        [robot, case.removeprefix("sac-"), f"{ours:,}", *_against_peers(rate, ours, case)]
        for case in ("sac-matched", "sac-textbook")
        for robot, rate in _rates().items()
        for ours in [rate[f"carryover-{case}"]]
    ]
    return markdown(["Steps a second", "Settings", "carryover", *PEERS.values()], rows, 2)


def own_robots():
    rows = [
        [
            r["robot"].lower(),
            f"{r['batched']:,}",
            f"{r['physics']:,} ({r['batched'] / r['physics']:.0%})",
            f"{r['general']:,} ({r['batched'] / r['general']:.1f}×)",
        ]
        for r in output("own-robots")
    ]
    return markdown(
        ["Steps a second", "`carryover.Robot`", "bare physics", "Gymnasium's step"], rows
    )


def family_speed():
    rates = output("family-speed")
    return (
        f"On HalfCheetah, PPO takes {rates['family']:,} steps a second when each episode draws a "
        f"robot and `history` is 4: {rates['family'] / rates['plain']:.0%} of its plain rate."
    )


def time_shares():
    parts = {"physics": "physics", "acting": "acting, rewards and resets", "update": "update"}
    parts["rest"] = "advantages and normalisers"
    rows = [[r["robot"], *(f"{r[part]:.0%}" for part in parts)] for r in output("time-shares")]
    return markdown(["Share of the time", *parts.values()], rows)


def ppo_cost():
    plain, *changed = output("ppo-cost")
    rows = [
        [
            ", ".join(f"`{name}: {value}`" for name, value in row["ppo"].items()),
            row["microseconds_per_step"],
            f"{row['microseconds_per_step'] / plain['microseconds_per_step']:.1f}",
        ]
        for row in changed
    ]
    return markdown(["Changed setting", "µs a step", "times the defaults"], rows)


def general_path():
    rows = [
        [r["robot"], *(f"{r[name]:,}" for name in ("carryover", "physics", "sb3-matched"))]
        for r in output("general-path")
    ]
    return markdown(["Steps a second", "carryover", "bare physics", "SB3, matched"], rows)


def start_up():
    return (
        "`quick` has {runs} runs and takes {wall_seconds} s. Of its {cpu_seconds} CPU seconds, "
        "{training} are training and {evaluation} evaluation.\nThe other {other_share:.0%} is "
        "starting processes, importing libraries, Snakemake, DVC, the tables and the figures."
    ).format(**output("start-up"))


def no_op():
    rows = [[f"`{r['command']}`", r["runs"], r["seconds"]] for r in output("no-op")]
    return markdown(["Command", "Runs", "Seconds"], rows)


def verdict_errors():
    return (OUTPUTS / "verdicts.md").read_text("utf-8")


def coverage():
    return (OUTPUTS / "coverage.md").read_text("utf-8")


def ppo_gradient():
    return "{hand:,} steps a second by hand, and {autograd:,} by autograd.".format(
        **output("ppo-gradient")
    )
