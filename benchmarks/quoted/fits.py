"""The tables of docs/fit.md."""

from sources import markdown, output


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
