"""The figures of docs/benchmarks.md."""

from sources import OUTPUTS, markdown, output


def training_speed():
    rates = {}
    for row in output("speed"):
        rates.setdefault(row["robot"], {})[row["system"]] = row["steps_per_second"]
    rows = []
    for robot, rate in rates.items():
        ours = rate["carryover"]
        peers = (f"{rate[s]:,} ({ours / rate[s]:.1f}×)" for s in ("sb3-default", "sb3-matched"))
        physics = f"{rate['physics']:,} ({ours / rate['physics']:.0%})"
        rows.append([robot, f"{ours:,}", physics, *peers])
    return markdown(
        ["Steps a second", "carryover", "bare physics", "SB3, defaults", "SB3, matched"], rows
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
