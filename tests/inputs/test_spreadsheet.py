import pytest

from carryover import InputError
from carryover.inputs.spreadsheet import read_rows

SAVED = {
    "clean": "steps,return\n0,1.5\n1000,-2.25\n",
    "excel": "\ufeffSteps;Return\r\n0;1,5\r\n1000;-2,25\r\n",
    "tabs": "return\tsteps\t\n1.5\t0\t\n\t\t\n-2.25\t1e3\t\n",
    "title": 'Run of May, steps\n\nnote, STEPS, return\n"a\nb",0,"1,5"\n\n,1000,"\u22122,25"',
    "units": "steps,return [points]\n(steps),\n0,1.5\n1000,-2.25\n",
    "totals": "steps,return\n0,1.5\n1000,-2.25\n\nTotal,-0.75\nMean:,-0.375\n",
    "spaces": "steps;return\n0;1,5\n1\u202f000;-2,25\n",
    "thousands": 'steps,return\n0,1.5\n"1,000.0",-2.25\n',
    "savetxt": "# steps,return\n0,1.5\n1000,-2.25\n",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gives_the_clean_numbers(write, text):
    sheet = read_rows(write(text.encode(), "a.csv"), ["steps", "ret*"])
    assert sheet.numbers("steps", "return") == [[0, 1000], [1.5, -2.25]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"steps,reward\n0,1\n", "no column return"),
        (b"steps,return\n", "no rows"),
        (b"title\n\nsteps,return\n0,1\n\n1,NaN\n", "line 6: return is 'NaN'"),
        (b"steps,return\n0\n", "line 2: return is empty"),
        (b"steps,return\n0,1,5\n", "line 2: this row has 3 cells"),
        (b'steps,return\n"1,000",2\n', "'1,000' may have decimals or thousands"),
        (b"steps;return\n1.000;2,5\n", "'1.000' may have decimals or thousands"),
        (b"steps;return\n0;0.5\n1;2,5\n2;3,5\n", "line 2: '0.5': the numbers mix"),
        (b"steps,return,Return\n0,1,2\n", "two columns named 'return'"),
        (b"steps,return\n0,1\n1,1\n2,1\n3,1\n", "limit of 3 rows"),
        ("steps,return\n0,1\n".encode("utf-16"), "Save it as CSV in UTF-8"),
    ],
)
def test_a_bad_file_gets_its_cause(write, text, message):
    with pytest.raises(InputError, match=message):
        read_rows(write(text, "a.csv"), ["steps", "return"], max_rows=3).numbers("steps", "return")
