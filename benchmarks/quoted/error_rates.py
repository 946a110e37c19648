"""How often the verdict rule errs, from benchmarks/verdicts.py."""

from sources import markdown, output


def verdict_errors():
    found, rows = output("verdicts"), []
    for name, world in found["worlds"].items():
        ours, theirs = world["stages"], world["adastop"]
        errors = ours["false_win_or_loss"], world["false_over_tasks"], ours["false_tie"]
        row = [name, *map("{:.1%}".format, errors), f"{world['five_seeds']['power']:.0%}"]
        row.append(f"{ours['power']:.0%}, {ours['mean_seeds']:.0f}")
        row.append(f"{theirs['false_win_or_loss']:.0%}")
        rows.append([*row, f"{theirs['power']:.0%}, {theirs['mean_seeds']:.0f}"])
    header = ["Scores", "False win or loss", "The same in `all`, of 6 tasks", "False tie"]
    header += ["Finds 1.5× with 5 seeds", "Finds 1.5× in stages, mean seeds"]
    header += ["AdaStop: false win or loss", "AdaStop: finds 1.5×, mean seeds"]
    published, adastop = found["published"], found["adastop"]
    return (
        f"{markdown(header, rows)}\n\nThere are {found['trials']:,} trials in each cell, a tenth "
        f"as many for `all`, and {adastop['trials']} for AdaStop {adastop['version']} (Mathieu et "
        "al. 2024).\nAdaStop ran with `alpha=0.05`, which this version seems to spend on each "
        "side.\nIt tests whether two distributions are equal, not their means, and has "
        f"no ties.\n\nOn effects like those of {published['comparisons']} published comparisons, "
        f"five seeds settle {published['settled_by_five']:.0%}. Stages settle "
        f"{published['settled']:.0%}, with {published['mean_seeds']:.0f} seeds on average.\n"
        f"A fixed number needs {published['fixed_seeds_that_settle_as_many']} to settle as many."
    )
