"""The figures of docs/benchmarks.md."""

import pandas as pd
from sources import markdown, output

PEERS = {"sb3": "SB3", "sbx": "SBX", "rltools": "RLtools"}
SPEED = "Steps per second"


def _rates(name="speed"):
    rates = {}
    for row in output(name):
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
    header = [SPEED, "carryover", "bare physics", *PEERS.values(), "SB3 with its defaults"]
    robot, rate = next(iter(_rates().items()))
    return (
        "The brackets show how fast carryover is, compared with that column. "
        f"For example, on {robot}\ncarryover is "
        f"{rate['carryover'] / rate['sb3-matched']:.1f} times as fast as SB3. It reaches "
        f"{rate['carryover'] / rate['physics']:.0%} of the speed of bare physics."
        f"\n\n{markdown(header, rows)}"
    )


def _sac_row(robot, rate, case):
    ours = rate[f"carryover-{case}"]
    return [robot, f"{ours:,}", *_against_peers(rate, ours, case)]


def sac_speed():
    rows = [
        [*_sac_row(robot, rate, "sac-matched"), f"{rate['carryover-sac']:,}"]
        for robot, rate in _rates().items()
    ]
    return markdown([SPEED, "carryover", *PEERS.values(), "carryover with its defaults"], rows)


def textbook_sac_speed():
    rows = [_sac_row(robot, rate, "sac-textbook") for robot, rate in _rates().items()]
    return markdown([SPEED, "carryover", *PEERS.values()], rows)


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
    header = [SPEED, "`carryover.Robot`", "bare physics", "through Gymnasium"]
    rates = output("family-speed")
    return (
        f"{markdown(header, rows)}\n\n"
        "`benchmarks/family_speed.py` times PPO on a [family](families.md) of HalfCheetahs. Each "
        "episode\ndraws a new robot, and the policy sees its last four observations and actions. "
        f"PPO then takes\n{rates['family']:,} steps per second. That is "
        f"{rates['family'] / rates['plain']:.0%} of its speed on the plain HalfCheetah."
    )


def time_shares():
    parts = {"physics": "physics", "acting": "acting, rewards and resets", "update": "update"}
    parts["rest"] = "advantages and normalisers"
    rows = [[r["robot"], *(f"{r[part]:.0%}" for part in parts)] for r in output("time-shares")]
    return markdown(["Share of the time", *parts.values()], rows)


def method_costs():
    def label(row):
        robot = "" if row["robot"] == "HalfCheetah-v5" else f", on {row['robot']}"
        return f"`{row['method']}` with {row['learner'].upper()}{robot}"

    rows = [
        [label(r), f"{r['microseconds_per_step']:,.0f}", f"{r['physics_share']:.0%}", r["peak_mb"]]
        for r in output("methods")
    ]
    header = ["Method", "Microseconds per step", "Share spent in physics", "Peak memory in MB"]
    return markdown(header, rows)


def command_costs():
    rows = [[r["command"], r["seconds"], f"{r['physics_share']:.0%}"] for r in output("commands")]
    return markdown(["Command", "Seconds", "Share of CPU time in physics"], rows)


def avx2_speed():
    rows = [
        [
            robot,
            f"{rate['carryover']:,} ({rate['carryover'] / rate['physics']:.0%})",
            *(f"{rate[f'carryover-sac-{case}']:,}" for case in ("matched", "textbook")),
        ]
        for robot, rate in _rates("speed-avx2").items()
    ]
    return markdown([SPEED, "PPO", "SAC, `matched`", "SAC, `textbook`"], rows)


def evaluation_noise():
    shares = pd.DataFrame(output("evaluation-noise")).groupby("metric")["share"]
    rows = [[f"`{m}`", f"{own.median():.0%}", f"{own.max():.0%}"] for m, own in shares]
    return markdown(["Share of the variance", "Median", "Largest"], rows)
