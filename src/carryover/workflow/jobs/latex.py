"""Write a paper's tables, macros and appendix."""

import json
from pathlib import Path

from carryover.analysis.files import PROVENANCE, SECONDS, Tables, read_tables, write_table
from carryover.analysis.names import Names, unmarked
from carryover.papers.atl import printed_tables as atl
from carryover.report import latex, printed_tables
from carryover.report.appendix import appendix
from carryover.report.style import in_order, sizes
from carryover.report.table import Table
from carryover.study.index import Index, read_index
from carryover.study.study import Study


def every_table(study: Study, tables: Tables) -> dict[str, Table]:
    """The printed tables by name. A paper's table replaces the general one of its name."""
    modules, tables = (printed_tables, atl), {n: in_order(t, study) for n, t in tables.items()}
    found = {t.name: t for module in modules for t in module.printed_tables(study, tables)}
    names = Names.of(study, tables)
    return {name: printed_tables.with_names(t, names) for name, t in found.items() if t.rows}


def write_printed(index: Index, tables: Tables, folder: Path) -> dict[str, Table]:
    """Write the printed tables and the macros, which need no run, and give those tables."""
    printed = every_table(index.study, tables)
    for name, table in printed.items():
        floats = latex.table_floats(index.name, table, sizes(index.study.venue))
        (folder / f"{name}.tex").write_bytes(floats.encode())
        write_table(table.data, folder / f"{name}.csv")
    macros = latex.macros(index.name, tables, Names.of(index.study, tables))
    (folder / "macros.tex").write_bytes(macros.encode())
    return printed


def write_latex(index: Index, tables_folder: Path, out: Path) -> None:
    tables, folder = unmarked(read_tables(tables_folder)), out / "latex"
    folder.mkdir()
    printed = write_printed(index, tables, folder)
    records = (json.loads((tables_folder / name).read_bytes()) for name in (PROVENANCE, SECONDS))
    (folder / "appendix.tex").write_bytes(appendix(index, tables, printed, *records).encode())


def main(index: str, tables: str, out: str) -> None:
    write_latex(read_index(Path(index)), Path(tables), Path(out))
