from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.detector_logs import MINI_BAT, SM4BAT, write_log

from noctule import NoctuleError
from noctule.audio import Position
from noctule.tables.detector_logs import Spell, is_log_name, read_detector_log

EVE = datetime(2024, 6, 13, 23, 50)
MIDNIGHT = datetime(2024, 6, 14)
MINUTE = timedelta(minutes=1)


@pytest.fixture
def log(tmp_path):
    saved = {EVE + MINUTE, MIDNIGHT, MIDNIGHT + MINUTE}
    return write_log(tmp_path / "POND_A_Summary.txt", [(EVE, EVE + 15 * MINUTE)], saved=saved)


EXPECTED = (Spell(EVE, MIDNIGHT, 2), Spell(MIDNIGHT, MIDNIGHT + 5 * MINUTE, 1))


def test_each_line_stands_for_the_minute_before_it(log):
    read = read_detector_log(log)
    assert (read.detector, read.position, read.spells) == ("POND", Position(51.5, -0.1), EXPECTED)


def test_mini_bat_counts_only_full_spectrum_files(tmp_path):
    path = tmp_path / "SMU01_Summary.txt"
    path.write_text(f"{MINI_BAT}\n2024-Jun-13,23:51:00,33.9,s,18.4,e,5.9,12.5,2,7,11\n")
    read = read_detector_log(path)
    assert read.spells == (Spell(EVE, EVE + MINUTE, 2),)
    assert read.position == Position(-33.9, 18.4)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: text.lower(),
        lambda text: text.replace("51.50000", "5.15E+01"),
        lambda text: "Pond, June\n\n" + text,
        lambda text: "\ufeff" + text.replace("Jun", "06"),
        lambda text: text + text,
        lambda text: "\n".join(f",{line}" for line in text.splitlines()),
        lambda text: text + "2024-Jun-1\0\0\0\0",
        lambda text: text + "\n2024-J#n-14,00:0",
        lambda text: text.replace("\n2024-Jun-14,00:02", f"\n{SM4BAT}\n2024-Jun-14,00:02"),
    ],
)
def test_saved_restarted_and_cut_short_files_give_the_same_times(log, change):
    log.write_text(change(log.read_text(encoding="utf-8")), encoding="utf-8")
    read = read_detector_log(log)
    assert [(s.start, s.end) for s in read.spells] == [(s.start, s.end) for s in EXPECTED]
    assert read.position == Position(51.5, -0.1)


def test_dates_with_two_meanings_are_refused(log):
    log.write_text(log.read_text().replace("2024-Jun-13", "06/07/2024"))
    with pytest.raises(NoctuleError, match=r"POND_A_Summary\.txt.*06/07/2024 23:51:00.*card"):
        read_detector_log(log)


def test_a_detector_that_never_woke_or_was_never_placed(tmp_path):
    assert read_detector_log(write_log(tmp_path / "A_Summary.txt", [])).spells == ()
    unplaced = write_log(tmp_path / "B_Summary.txt", [(EVE, MIDNIGHT)], place="0.0,N,0.0,W")
    assert read_detector_log(unplaced).position is None


def test_other_files_are_not_logs(tmp_path):
    names = ["A_B_Summary.txt", "S5A_Summary_2.txt", "c_summary (1).TXT"]
    for name in [*names, "._A_Summary.txt", "A_Summary.docx", "CONFIG.TXT"]:
        (tmp_path / name).write_text("DATE,TIME,LAT,LON,Weather\n5/6/24,21:00,51,0,Dry")
    assert {path.name for path in tmp_path.iterdir() if is_log_name(path.name)} == set(names)
    assert read_detector_log(tmp_path / names[0]) is None


@given(st.lists(st.tuples(st.integers(2, 900), st.integers(1, 130)), min_size=1, max_size=4))
def test_spells_add_up_to_the_minutes_awake(tmp_path_factory, schedule):
    spans, clock = [], EVE
    for asleep, awake in schedule:
        spans.append((clock + asleep * MINUTE, clock := clock + (asleep + awake) * MINUTE))
    path = write_log(tmp_path_factory.getbasetemp() / "X_Summary.txt", spans)
    spells = read_detector_log(path).spells
    assert sum((s.end - s.start) // MINUTE for s in spells) == sum(awake for _, awake in schedule)
    assert all(s.start.hour == (s.end - MINUTE).hour for s in spells)
