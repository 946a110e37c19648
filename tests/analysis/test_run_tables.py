import csv

import pandas as pd

from carryover.analysis.run_tables import RUN_TABLES, run_tables
from carryover.analysis.runs import open_runs

STUDY = "seeds: 2\ntransfer: {tasks: [fat-cheetah], methods: [scratch, atl]}"


def test_a_run_alone_gives_the_rows_that_it_has_among_the_others(write_runs, tmp_path):
    index = write_runs(tmp_path, STUDY)
    stored = open_runs(index, tmp_path)
    whole = run_tables(index.study, stored)
    assert tuple(whole) == RUN_TABLES
    alone = [run_tables(index.study, {entry: run}) for entry, run in stored.items()]
    for name in ("runs", "curves", "early_curves", "progress"):
        texts = [tables[name].to_csv(index=False, header=False) for tables in alone]
        assert len(whole[name]) and "".join(texts) == whole[name].to_csv(index=False, header=False)


def test_a_method_s_own_scalars_reach_the_table_as_text(tables_of, tmp_path):
    def progress(run, updates):
        own = {"=1+1": 2, "seed": 7, "seed_": 8, "model, loss": 3} if run.method == "atl" else {}
        return [{"steps": n, **{name: n * k for name, k in own.items()}} for n in range(1, 81)]

    table = tables_of(STUDY, progress=progress)["progress"]
    first = table.query("method == 'atl'").iloc[0]
    names = ["seed", "=1+1", "seed__", "seed_", "model, loss"]
    assert first[names].tolist() == [0, 3, 10.5, 12, 4.5]
    assert pd.isna(table.query("method == 'scratch'")["=1+1"]).all()
    assert "'=1+1" in next(csv.reader((tmp_path / "tables/progress.csv").read_text().splitlines()))
