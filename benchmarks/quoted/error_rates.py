"""How often the verdict rule errs, from benchmarks/verdicts.py."""

from sources import markdown, output, wrapped


def _table(header, cells):
    """A row for each kind of made-up scores."""
    worlds = output("verdicts")["worlds"]
    return markdown(["Scores", *header], [[name, *cells(world)] for name, world in worlds.items()])


def _with_note(table, note):
    return f"{table}\n\n{wrapped(note)}"


def verdict_errors():
    def cells(world):
        stages = world["stages"]
        errors = stages["false_win_or_loss"], world["false_over_tasks"], stages["false_tie"]
        return map("{:.1%}".format, errors)

    trials = output("verdicts")["trials"]
    header = ["False winner", "False winner over 6 tasks", "False `no practical difference`"]
    note = f"Each cell has {trials:,} trials, or {trials // 10:,} in the column for 6 tasks."
    return _with_note(_table(header, cells), note)


def verdict_power():
    def cells(world):
        powers = (f"{world[design]['power']:.0%}" for design in ("five_seeds", "stages"))
        return *powers, f"{world['stages']['mean_seeds']:.0f}"

    published = output("verdicts")["published"]
    note = (
        f"The script also simulates {published['comparisons']} comparisons from our published "
        "studies. The simulated scores have the same means and covariances as the real scores. "
        f"Five seeds settle {published['settled_by_five']:.0%} of these comparisons. "
        f"Stages settle {published['settled']:.0%}, and use {published['mean_seeds']:.0f} seeds on "
        f"average. Without stages, you would need {published['fixed_seeds_that_settle_as_many']} "
        "seeds to settle as many."
    )
    header = ["Found with 5 seeds", "Found with stages", "Mean seeds with stages"]
    return _with_note(_table(header, cells), note)


def adastop_errors():
    def cells(world):
        theirs = world["adastop"]
        rates = map("{:.0%}".format, (theirs["false_win_or_loss"], theirs["power"]))
        return *rates, f"{theirs['mean_seeds']:.0f}"

    adastop = output("verdicts")["adastop"]
    note = (
        f"Each cell has {adastop['trials']} trials. We ran AdaStop {adastop['version']} with "
        "`alpha=0.05`, but it seems to apply this 5% to each of the two methods. So compare its "
        "false winners with 10%, not with 5%."
    )
    return _with_note(_table(["False winner", "Better method found", "Mean seeds"], cells), note)
