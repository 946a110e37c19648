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


def method_costs():
    rows = [
        [f"`{r['method']}`", r["microseconds_per_step"], f"{r['times_ppo']:.2f}", r["peak_mb"]]
        for r in output("methods")
    ]
    return markdown(["Method", "µs a step", "times PPO", "peak MB"], rows)


def general_path():
    rows = [
        [r["robot"], *(f"{r[name]:,}" for name in ("carryover", "physics", "sb3-matched"))]
        for r in output("general-path")
    ]
    return markdown(["Steps a second", "carryover", "bare physics", "SB3, matched"], rows)


def time_to_return():
    found, rows = output("time-to-return"), []
    for name, key in (("carryover", "carryover"), ("SB3, Zoo settings", "sb3-zoo")):
        r = found[key]
        reached = "yes" if r["reached"] else "no"
        rows.append([name, r["seconds"], f"{r['steps']:,}", r["return"], reached])
    return markdown(
        ["System", "CPU seconds", "Steps", "Return", f"Reached {found['return']}"], rows
    )


def start_up():
    return (
        "`quick` has {runs} runs and takes {wall_seconds} s. Of its {cpu_seconds} CPU seconds, "
        "{training} are training and {evaluation} evaluation.\nThe other {other_share:.0%} is "
        "starting processes, importing libraries, Snakemake, DVC, the tables and the figures."
    ).format(**output("start-up"))


def scaling():
    return (
        "Two runs of 200k steps take {seconds[one core]} s on one core and {seconds[two cores]} s "
        "on two, start-up included: {speed_up} times as fast.\nA training process peaks at "
        "{peak_mb[20k]} MB over 20k steps, and at {peak_mb[300k]} MB over 300k."
    ).format(**output("scaling"))


def no_op():
    rows = [[f"`{r['command']}`", r["runs"], r["seconds"]] for r in output("no-op")]
    return markdown(["Command", "Runs", "Seconds"], rows)


def matrixrl_speed():
    found = output("matrixrl-speed")
    cases = {
        "RiverSwim with 6 states": "{riverswim_steps_per_second:,} steps a second",
        "3,000 episodes against 300": "{time_for_ten_times_the_episodes:g} times the time",
        "`low-rank` with 2,000 states, 4 actions and d = 16": (
            "{low_rank_2000_states_steps_per_second:,} steps a second, at a peak of "
            "{peak_megabytes} MB"
        ),
    }
    rows = [[case, text.format(**found)] for case, text in cases.items()]
    return markdown(["Case", "Result"], rows, labels=2)


def report_speed():
    return (OUTPUTS / "report.md").read_text("utf-8")


def verdict_errors():
    return (OUTPUTS / "verdicts.md").read_text("utf-8")


def coverage():
    return (OUTPUTS / "coverage.md").read_text("utf-8")


def ppo_gradient():
    return "{hand:,} steps a second by hand, and {autograd:,} by autograd.".format(
        **output("ppo-gradient")
    )
