"""The tables of docs/fit.md."""

from statistics import mean

from sources import markdown, output, table_of


def fit_errors():
    errors = ("source", "fitted", "noise", "robot_xml_against_truth")
    rows = [
        [
            row["case"],
            *(f"{row[name]:.2g}" for name in errors),
            *(row["action_delay"], row["changed"], "yes" if row["explained"] else "no"),
            *(f"{row['cpu_seconds']:.0f}", row["megabytes"]),
        ]
        for row in output("fit")
    ]
    header = ["Case", "Source", "Fitted", "Noise", "Against the truth", "Delay", "Changed"]
    return markdown([*header, "Explained", "CPU seconds", "MB"], rows)


def fit_intervals():
    rows = []
    for noise in sorted({row["noise"] for row in output("fit-intervals")}):
        logs = [row for row in output("fit-intervals") if row["noise"] == noise]
        rows.append([noise, len(logs)])
        for keys in (("covered", "identified"), ("edited_and_covered", "edited_and_identified")):
            hits, total = (sum(log[key] for log in logs) for key in keys)
            rows[-1].append(f"{hits} of {total} ({hits / total:.0%})")
    header = ["Noise on positions", "Logs", "Identified and covered", "The edited ones alone"]
    return markdown(header, rows)


def fit_sysid():
    rows = [[r["noise"], r["model"], r["error"], r["cpu_seconds"]] for r in output("fit-sysid")]
    return markdown(["Noise on positions", "Model", "Against the truth", "CPU seconds"], rows, 2)


def calibrate_returns():
    scores = table_of("calibration", "scores").to_dict("records")
    runs = [*output("calibrate-returns"), *(row for row in scores if row["method"] == "scratch")]
    rows = []
    for task in sorted({run["task"] for run in output("calibrate-returns")}):
        own, scratch = (
            [run for run in runs if run["task"] == task and (run["method"] == "scratch") == side]
            for side in (False, True)
        )
        ours, theirs = (mean(run["final_return"] for run in side) for side in (own, scratch))
        steps = max(run["target_steps"] for run in own)
        rows.append([f"`{task}`", len(own), f"{steps:,}", f"{ours:.0f}", f"{theirs:.0f}"])
        rows[-1].append(f"{ours / theirs:.0%}")
    return markdown(["Task", "Seeds", "Target steps", "`calibrate`", "`scratch`", "Share"], rows)
