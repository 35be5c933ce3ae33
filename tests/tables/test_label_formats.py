import csv
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from noctule.errors import NoctuleError
from noctule.tables.labels import SUFFIXES, read_label_table

RAVEN = "Selection\tView\tBegin Time (s)\tEnd Time (s)\t"
CALL = {"class": "MYODAU", "start_time": "0.1", "end_time": 0.2}

# File name, contents, and each entry's file, manual label, automatic label, start and end.
SAMPLES = {
    "plain": (
        "t.csv",
        "Folder,File name,Species,Species 2,Start (s),End (s)\nA,a.wav,Ppip,Ppyg,0.5,1\n",
        [("A/a.wav", "Ppip, Ppyg", "", 0.5, 1)],
    ),
    "unquoted commas": (
        "t.csv",
        "file,species\na.wav,Ppip,Ppyg\n",
        [("a.wav", "Ppip, Ppyg", "", None, None)],
    ),
    "checked results": (
        "t.csv",
        "file;species;manual id\na.wav;Ppip;\nb.wav;Ppip;Ppyg\n",
        [("a.wav", "", "Ppip", None, None), ("b.wav", "Ppyg", "Ppip", None, None)],
    ),
    "kaleidoscope 2017": (
        "id.csv",
        "FOLDER,IN FILE,OFFSET,DURATION, HOUR-12,AUTO ID,MANUAL ID\nA\\B,a.wav,5,2.5,9,NoID,Mysp\n",
        [("A\\B/a.wav", "Mysp", "NoID", 5, 7.5)],
    ),
    "kaleidoscope over echo meter": (
        "meta.csv",
        "IN FILE;AUTO ID;MANUAL ID\nEPTSER_20240601_220000.wav;EPTSER;EPTSER\nb.wav;Ppip;Ppip\n",
        [
            ("EPTSER_20240601_220000.wav", "", "EPTSER", None, None),
            ("b.wav", *["Ppip"] * 2, None, None),
        ],
    ),
    "sonobat with rows of unlike length": (
        "s.txt",
        "Filename\tSppAccp\t1st\t2nd\tVersion\tSpecies Manual ID\n"
        "a.wav\tEpfu\tEpfu\t4.4\tLano\nb.wav\t\tMylu\tMyvo\tMyca\t4.4\t\n",
        [("a.wav", "Lano", "Epfu", None, None), ("b.wav", "", "", None, None)],
    ),
    "bto": (
        "b.csv",
        "RECORDING FILE NAME,ORIGINAL FILE NAME,SPECIES,SCIENTIFIC NAME,SPECIES GROUP,SCORE\n"
        "x_000.wav,a.wav,Tetvir,Tettigonia viridissima,bush-cricket,0.9\n",
        [("a.wav", "", "Tettigonia viridissima", None, None)],
    ),
    "bto offline": (
        "b.csv",
        "upload_directory,filename,species,scientific_name,classifier_code\nD:/x,a.wav,No ID,,UK\n",
        [("D:/x/a.wav", "", "No ID", None, None)],
    ),
    "raven with two views and its own label column": (
        "a.Table.1.selections.txt",
        f"{RAVEN}Art\n1\tWaveform 1\t0,5\t1\tPpip\n1\tSpectrogram 1\t0,5\t1\tPpip\n",
        [("./a", "Ppip", "", 0.5, 1)],
    ),
    "raven over several files": (
        "a.txt",
        f"{RAVEN}Begin File\tFile Offset (s)\tSpecies\n"
        "1\tS\t1\t2\ta.wav\t1\tPpip\n2\tS\t16\t18\tb.wav\t1\tPpyg\n",
        [("a.wav", "Ppip", "", 1, 2), ("b.wav", "Ppyg", "", 1, 3)],
    ),
    "raven from a detector": (
        "a.txt",
        f"{RAVEN}Common Name\tConfidence\n1\tS\t0\t3\tNoctule\t0.8\n2\tS\t3\t6\tNoctule\t1.0000\n",
        [("./a", "", "Noctule", 0, 3), ("./a", "", "Noctule", 3, 6)],
    ),
    "audacity": (
        "a.wav.txt",
        "0.5\t1\tPpip\n\\\t40000\t70000\n\n2,5\t2,5\tPpyg, Mdau\n",
        [("./a.wav", "Ppip", "", 0.5, 1), ("./a.wav", "Ppyg, Mdau", "", 2.5, 2.5)],
    ),
    "batdetect2 by hand": (
        "a.wav.json",
        json.dumps(
            {"id": "a.wav", "annotated": True, "annotation": [CALL, CALL | {"det_prob": 1}]}
        ),
        [("./a.wav", "MYODAU", "", 0.1, 0.2), ("./a.wav", "", "MYODAU", 0.1, 0.2)],
    ),
    "nabat": (
        "n.csv",
        "| GRTS Cell Id,Auto Id,Manual Id,Audio Recording Name\n| Integer,a|b,a|b,String\n"
        "12,EPFU,EPFULANO,a.wav\n",
        [("a.wav", "EPFULANO", "EPFU", None, None)],
    ),
}


@pytest.mark.parametrize(("name", "text", "expected"), SAMPLES.values(), ids=SAMPLES)
def test_formats(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    entries = read_label_table(tmp_path / name).entries
    assert [(e.file, e.manual, e.auto, e.start_s, e.end_s) for e in entries] == expected


def test_real_samples_give_their_known_counts(shared):
    with (shared / "formats/SOURCES.csv").open(encoding="utf-8") as file:
        known = [row for row in csv.DictReader(file) if row["file"].endswith(SUFFIXES)]
    assert len(known) == 11
    for row in known:
        table = read_label_table(shared / "formats" / row["file"])
        counts = {name.strip(): int(n) for name, n in re.findall(r"([\w ]+)=(\d+)", row["labels"])}
        by_people = table.format in ("Raven", "Audacity")
        assert len(table.entries) == int(row["row_count"])
        assert table.manual_counts == (counts if by_people else {})
        assert table.auto_counts == ({} if by_people else counts)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "a.wav,Ppip\n", "'file' and one called 'species'"),
        ("t.csv", "file,species,start,end\na,Ppip,2,1\n", "line 2: a label cannot run from 2"),
        ("t.csv", "file,species,start,end\na,Ppip,2,\n", "line 2: give both"),
        ("t.csv", "file,species,start,end\na,Ppip,soon,1\n", "line 2: 'soon' is not a number"),
        ("t.txt", "0\t1\tPpip\nPpyg\n", "line 2: expected a start"),
        ("t.txt", f"{RAVEN}Begin File\n1\tS\t1\t2\ta\n2\tS\t9\t10\tb\n", "File Offset"),
        ("t.json", "[" * 100_000, "not valid JSON"),
        ("t.json", '{"annotation": [1]}', "annotation 1"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_are_explained(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(NoctuleError, match=f"{name}.*{message}"):
        read_label_table(tmp_path / name)


@pytest.mark.parametrize("sample", SAMPLES)
@given(at=st.integers(0, 200), lost=st.integers(0, 9), added=st.binary(max_size=4))
def test_damaged_files_are_read_or_refused(tmp_path_factory, sample, at, lost, added):
    name, text, _ = SAMPLES[sample]
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(text[:at].encode() + added + text[at + lost :].encode())
    try:
        entries = read_label_table(path).entries
    except NoctuleError as error:
        message, entries = str(error), ()
        assert name in message
    assert all(e.start_s is None or 0 <= e.start_s <= e.end_s for e in entries)


def test_start_times_without_ends_do_not_label_whole_recordings(tmp_path):
    (tmp_path / "t.csv").write_text("file,species,start_s,length\na.wav,Noise,1,0.5\n")
    with pytest.raises(NoctuleError, match=r"t\.csv.*no end times.*end_s"):
        read_label_table(tmp_path / "t.csv")


def test_a_missing_group_as_r_writes_it_is_no_group(tmp_path):
    (tmp_path / "t.csv").write_text("file,species,group\na.wav,PIPPIP,NA\nb.wav,PIPPIP,pond\n")
    assert [entry.group for entry in read_label_table(tmp_path / "t.csv").entries] == ["", "pond"]
