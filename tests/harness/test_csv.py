"""CSV files as people save them."""

import itertools

import numpy as np
import pytest

from singletrack.harness import SingletrackError, simulate
from singletrack.harness.files.csv_reading import headings_of, read_csv
from singletrack.harness.files.csv_writing import csv_line

UNITS = {"time": "s", "steer_torque": "N.m", "lean_command": "rad"}
ROWS = [
    ["time", "steer_torque", "lean_command"],
    ["0", "-1.5", "0"],
    ["0.25", "1.250", "1e-2"],
    ["1200.5", "0", "0.125"],
]


def read(tmp_path, content):
    (tmp_path / "in.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_csv(tmp_path / "in.csv", UNITS, ["time"])


@pytest.mark.parametrize("seed", range(60))
def test_any_mix_of_habits_reads_as_the_clean_file(tmp_path, seed):
    random = np.random.default_rng(seed)

    def pick(*options):
        return options[random.integers(len(options))]

    delimiter, mark = pick((",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), (" ", "."), (",", ","))
    quote, pad = '"' if delimiter == mark else pick("", '"'), pick("", " ") if delimiter != " " else ""
    header = [pick(str, str.upper, str.title)(name) for name in ROWS[0]]
    rows = [header, *([cell.replace(".", mark) for cell in row] for row in ROWS[1:])]
    tail = pick("", delimiter)
    lines = [(delimiter + pad).join(quote + cell + quote for cell in row) + tail for row in rows]
    lines = list(itertools.chain(*([line, *pick([], [""], [delimiter * 2])] for line in lines)))
    title = pick([], ['Größe: 29" test, run 3'], [f"sep={delimiter}"], ["Ride time and torques" + delimiter * 2, ""])
    text = pick("\n", "\r\n", "\r").join(title + lines)
    table = read(tmp_path, text.encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252")))
    assert np.array_equal(np.array(list(table.columns.values())).T, np.array(ROWS[1:], float))


def test_remarks_are_passed_over(tmp_path):
    assert read(tmp_path, "time,Notes\n0,start\n# a pause\n1,").columns["time"].tolist() == [0, 1]


def test_units_in_the_header_are_converted(tmp_path):
    table = read(tmp_path, "Time [ms];Lean command (deg);steer_torque (Nm)\n1.500,0;90;−2")
    assert [column[0] for column in table.columns.values()] == pytest.approx([1.5, np.pi / 2, -2])


@pytest.mark.parametrize(
    "text",
    [
        "time,steer_torque\n0,1\ntime,steer_torque\n2,3",
        "time,steer_torque\n0,1\n# time, steer_torque\n2,3",
        "time,steer_torque\ns,Nm\n0,1\n\nTime,Steer torque\ns,Nm\n2,3",
        ",time,steer_torque\n0,0,1\n1,2,3",
        '"","time","steer_torque"\n"1",0,1\n"2",2,3',
        "# time_ms,steer_torque_Nm,width_m\n0,1,7\n2000,3,7",
        "# time steer_torque\n0 1\n#a remark\n2   3",
        "time / ms\tsteer_torque in N.m\n0\t1\n2000\t3",
        "time;steer_torque\n[ms];[Nm]\n0;1\n2000;3",
        "time,steer_torque\n-,-\n0,1\n2,3",
        "```csv\ntime,steer_torque\n0,1\n2,3\n```",
        "time,steer_torque,notes\n0,1,start\n2,3",
        "time,steer_torque,time_min,rider\n0,1,9,Ann\n2,3,9,Ann",
        "Time,12:30\nMass,70\n\ntime,steer_torque\n0,1\n2,3",
    ],
)
def test_ordinary_files_keep_all_their_rows(tmp_path, text):
    assert {name: list(column) for name, column in read(tmp_path, text).columns.items()} == {
        "time": [0, 2],
        "steer_torque": [1, 3],
    }


def test_an_accountants_negative_numbers(tmp_path):
    assert read(tmp_path, "time;steer_torque\n0;(1,5)\n1;2,5-").columns["steer_torque"].tolist() == [-1.5, -2.5]


def test_a_spare_column_is_passed_over_with_a_note(tmp_path):
    assert read(tmp_path, "time,heart_rate,notes\n0,140,").notes == ["passing over the column heart_rate"]


def test_the_decimal_mark_is_found_from_the_whole_of_a_long_file(tmp_path):
    rows = "".join(f"{n};1.250\n" for n in range(30_000))
    assert read(tmp_path, f"time;steer_torque\n{rows}30000;0,5").columns["steer_torque"][[0, -1]].tolist() == [
        1250,
        0.5,
    ]
    assert read(tmp_path, f"time;steer_torque\n{rows}30000;0.5").columns["steer_torque"][0] == 1.25


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,steer_torqe\n0,1", "line 1: unknown column 'steer_torqe'; did you mean steer_torque"),
        ("time,steer_torque\n0,1\n\n1,", "line 4: the cell of steer_torque is empty"),
        ("time,steer_torque\n0,nan", "line 2: the cell of steer_torque is 'nan'"),
        ("time,steer_torque\n0,1 Nm", "'1 Nm', which is not a finite number"),
        ("time,steer_torque\n0,5,1,5", "4 cells under 2 column names; numbers with decimal commas need semicolons"),
        ("time,steer_torque\n0", "1 cells under 2"),
        ('time,steer_torque\n0,"1,250"', "is the comma in 1,250 a decimal mark"),
        ("time;steer_torque\n0.5;1,5", "is the comma in 1,5 a decimal mark"),
        ("time,steer_torque\n#N/A,1\n1,1", "line 2: the cell of time is '#N/A'"),
        ("time,steer\n0,1", "did you mean steer_torque"),
        ("time,steer_torque\n0,1\n# steer_torque,time\n1,2", "line 3: a second header, which differs"),
        ("time,steer_torque\ns,kg\n0,1", "line 2: steer_torque: the unit kg"),
        ("time;steer_torque\n0;520\n1;1.150", "is the point in 1.150 a decimal mark"),
        ("time,Time\n0,1", "two columns named time"),
        ("time,steer_torque [lbf]\n0,1", "steer_torque: the unit lbf cannot be converted to N.m"),
        ("0,1\n1,2", "no header line with a column named time"),
        ("time,steer_torque\n", "no rows of numbers"),
        ("", "no header line"),
        ("time,steer_torque\n2027-01-04T10:00:00,0\n2027-01-04T10:00:01,1", "line 2: the cell of time is '2027"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(tmp_path, text, message):
    with pytest.raises(SingletrackError, match=message):
        read(tmp_path, text)


def test_inputs_may_have_a_unit_after_time_and_rows_without_their_notes(here):
    (here / "in.csv").write_text("time_ms,pedal_torque,notes\n0,5\n500,5,end")
    assert simulate(inputs="in.csv")["time"][-1] == 0.5


def test_inputs_are_checked_for_order_and_limits(refused, here):
    (here / "in.csv").write_text("time,front_brake_torque\n0,0\n2,0\n1,0")
    assert "in.csv, line 4: time runs backwards, from 2 to 1" in refused("simulate --inputs in.csv")
    (here / "in.csv").write_text("time,front_brake_torque\n0,0\n2,-3")
    assert "in.csv, line 3: front_brake_torque = -3 is outside its limits" in refused("simulate --inputs in.csv")


def test_an_output_or_a_driven_input_cannot_be_given(refused, here):
    (here / "in.csv").write_text("time,steer_torque,lean_angle\n0,0,0.1")
    assert "lean_angle is not an input" in refused("simulate --inputs in.csv")
    (here / "in.csv").write_text("time,steer_torque\n0,0")
    assert "which rider.steer_torque drives already" in refused("simulate --inputs in.csv --controller rider")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "in.csv").open("wb") as file:
        file.truncate(30_000_000_000)
    with pytest.raises(SingletrackError, match="larger than the limit of 20000 MB"):
        read_csv(tmp_path / "in.csv", UNITS, ["time"])


def test_written_text_stays_text():
    assert csv_line(["=cmd()", 'a,"b"', "-1.5", -2, "-x"]) == b'\'=cmd(),"a,""b""",-1.5,-2,\'-x\n'


def test_headings_can_be_had_before_their_meaning(tmp_path):
    (tmp_path / "in.csv").write_text("My run\nTime;Steer_servo.angle [deg]\n0;1")
    assert headings_of(tmp_path / "in.csv") == headings_of({"time": 0, "steer_servo.angle": 1})
