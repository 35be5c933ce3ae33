import os
import pickle
import struct
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_array_equal
from support import wavs
from support.wavs import calls, chunk, fmt, guano_chunk, make_wav, riff, save

from noctule.audio import as_float, describe, open_recording
from noctule.errors import RecordingError

SOUND = calls(0.05)
AUDIO = SOUND.tobytes()
SERIAL = guano_chunk({"Serial": "S1"})


def test_16_bit_samples_come_as_stored_with_channels_apart(tmp_path):
    recording = describe(make_wav(tmp_path / "a.wav", [[1, -1], [32767, -32768], [3, 4]]))
    assert recording.read().dtype == np.int16
    assert recording.read().tolist() == [[1, -1], [32767, -32768], [3, 4]]
    assert recording.read(1, 2).tolist() == [[32767, -32768]]
    assert recording.read(2, 99).tolist() == [[3, 4]]
    assert recording.read(99).shape == (0, 2)
    assert pickle.loads(pickle.dumps(recording)).read(2).tolist() == [[3, 4]]
    with pytest.raises(ValueError, match="begin before"):
        recording.read(-1)


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        *(("WAV", subtype) for subtype in ("PCM_U8", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        *(("WAVEX", subtype) for subtype in ("PCM_16", "PCM_24", "FLOAT")),
        *(("FLAC", subtype) for subtype in ("PCM_S8", "PCM_16", "PCM_24")),
        ("RF64", "PCM_16"),
    ],
)
def test_every_depth_and_container_agrees_with_libsndfile(tmp_path, container, subtype):
    path = tmp_path / "a.wav"
    sound = np.random.default_rng(0).uniform(-1, 1, (9000, 3))
    soundfile.write(path, sound, 250_000, subtype, format=container)
    recording = open_recording(path)
    assert (recording.frames, recording.channels, recording.warnings) == (9000, 3, ())
    samples = recording.read(4000, 8500)
    assert samples.dtype == (np.int16 if subtype == "PCM_16" else np.float32)
    assert_array_equal(as_float(samples), soundfile.read(path, dtype="float32")[0][4000:8500])
    assert recording.read(9000).shape == (0, 3)


@pytest.mark.parametrize("bits", [32, 64])
def test_floats_that_are_not_numbers_become_silence(tmp_path, bits):
    values = np.array([0.5, np.nan, np.inf, -np.inf, 3e38, -1.5] + [0.25] * 94, f"<f{bits // 8}")
    path = save(
        tmp_path / "a.wav", riff(fmt(bits=bits, encoding=3), chunk(b"data", values.tobytes()))
    )
    assert describe(path).read(0, 7)[:, 0].tolist() == [0.5, 0, 0, 0, 1, -1, 0.25]


def test_16_bit_counts_saved_as_floats_are_not_clipped(tmp_path):
    contents = riff(fmt(bits=32, encoding=3), chunk(b"data", SOUND.astype("<f4").tobytes()))
    assert_array_equal(describe(save(tmp_path / "a.wav", contents)).read()[:, 0], SOUND / 32768)


def test_counts_padded_with_silence_are_not_clipped_either(tmp_path):
    padded = np.r_[SOUND, np.zeros(3 * len(SOUND))].astype("<f4")
    contents = riff(fmt(bits=32, encoding=3), chunk(b"data", padded.tobytes()))
    assert_array_equal(describe(save(tmp_path / "a.wav", contents)).read()[:, 0], padded / 32768)


@pytest.mark.parametrize(
    "contents",
    [
        pytest.param(riff(fmt(), chunk(b"data", AUDIO), SERIAL, size=0), id="outer size 0"),
        pytest.param(riff(fmt(), chunk(b"data", AUDIO), SERIAL, size=2**32 - 1), id="outer huge"),
        pytest.param(
            riff(chunk(b"junk", bytes(9000)), fmt(), SERIAL, chunk(b"data", AUDIO)), id="junk"
        ),
        pytest.param(
            riff(fmt(), chunk(b"odd ", b"abc"), chunk(b"data", AUDIO), SERIAL), id="padded"
        ),
        pytest.param(
            riff(fmt(), chunk(b"odd ", b"abc", pad=False), chunk(b"data", AUDIO), SERIAL),
            id="unpadded",
        ),
        pytest.param(
            riff(fmt(), chunk(b"bext", bytes(40), size=10), chunk(b"data", AUDIO), SERIAL),
            id="short bext",
        ),
        pytest.param(
            riff(fmt(), chunk(b"bext", bytes(40), size=2**31), chunk(b"data", AUDIO), SERIAL),
            id="long bext",
        ),
        pytest.param(riff(fmt(), chunk(b"data", AUDIO, size=0), SERIAL), id="data size 0"),
        pytest.param(riff(fmt(), chunk(b"data", AUDIO, size=1000), SERIAL), id="stale data size"),
        pytest.param(riff(fmt(), chunk(b"data", AUDIO, size=len(AUDIO) + 8), SERIAL), id="8 over"),
        pytest.param(riff(fmt(), chunk(b"data", AUDIO, size=2**32 - 1), SERIAL), id="4 GB"),
        pytest.param(riff(fmt(), chunk(b"data", AUDIO), bytes(6), SERIAL), id="stray bytes"),
        pytest.param(riff(fmt(), SERIAL, chunk(b"data", AUDIO)) + bytes(9000), id="padding"),
        pytest.param(riff(fmt(), SERIAL, chunk(b"data", AUDIO)) + b"TAG" + b"x" * 125, id="tag"),
        pytest.param(
            riff(fmt(), SERIAL, chunk(b"data", AUDIO + b"\1", size=2**20, pad=False)),
            id="half a sample",
        ),
        pytest.param(riff(chunk(b"data", AUDIO), fmt(), SERIAL), id="format last"),
    ],
)
def test_files_that_break_the_rules_give_all_their_audio_and_metadata(tmp_path, contents):
    recording = describe(save(tmp_path / "a.wav", contents))
    assert_array_equal(recording.read()[:, 0], SOUND)
    assert recording.serial == "S1"


def test_a_wav_cut_short_says_so(tmp_path):
    recording = describe(save(tmp_path / "a.wav", wavs.wav_bytes(SOUND)[: 44 + 2000]))
    assert_array_equal(recording.read()[:, 0], SOUND[:1000])
    assert "flat battery" in recording.warnings[0]


def flac_bytes(tmp_path, sound):
    soundfile.write(tmp_path / "whole.flac", sound, 384_000)
    return (tmp_path / "whole.flac").read_bytes()


def test_a_flac_cut_short_gives_its_whole_blocks(tmp_path):
    sound = wavs.noise(100 * 4096)
    whole = flac_bytes(tmp_path, sound)
    recording = describe(save(tmp_path / "a.flac", whole[: len(whole) // 2]))
    assert 49 * 4096 - 1 <= recording.frames <= 50 * 4096
    assert_array_equal(recording.read()[:, 0], sound[: recording.frames])
    assert "not finished" in recording.warnings[0]


def test_a_flac_of_unstated_length_is_measured(tmp_path):
    contents = bytearray(flac_bytes(tmp_path, SOUND))
    contents[22:26] = bytes(4)
    recording = describe(save(tmp_path / "a.flac", contents))
    assert len(SOUND) - 1 <= recording.frames <= len(SOUND)
    assert_array_equal(recording.read()[:, 0], SOUND[: recording.frames])


def test_a_flac_behind_a_music_tag_is_read(tmp_path):
    tag = b"ID3\3\0\0\0\0\1\2" + bytes(130)
    recording = describe(save(tmp_path / "a.flac", tag + flac_bytes(tmp_path, SOUND)))
    assert_array_equal(recording.read()[:, 0], SOUND)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems insist on Unicode names")
def test_a_flac_whose_name_is_not_utf_8_is_read(tmp_path):
    path = save(tmp_path / os.fsdecode(b"for\xeat.flac"), flac_bytes(tmp_path, SOUND))
    assert_array_equal(describe(path).read()[:, 0], SOUND)


@pytest.mark.skipif(sys.platform == "win32", reason="the file would not be sparse")
def test_the_end_of_a_5_gb_file_is_read_without_the_rest(tmp_path):
    size = 5 * 2**30
    ds64 = chunk(b"ds64", struct.pack("<QQQI", size + 72, size, size // 2, 0))
    head = b"RF64" + riff(ds64, fmt(), chunk(b"data", b"", size=2**32 - 1))[4:]
    path = save(tmp_path / "long.wav", head)
    with path.open("r+b") as file:
        file.seek(len(head) + size - len(AUDIO))
        file.write(AUDIO + SERIAL)
    tracemalloc.start()
    recording = describe(path)
    last = recording.read(recording.frames - len(SOUND))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    path.unlink()
    assert (recording.frames, recording.serial, recording.warnings) == (size // 2, "S1", ())
    assert_array_equal(last[:, 0], SOUND)
    assert peak < 200_000


@pytest.mark.parametrize(
    ("name", "contents", "words"),
    [
        ("empty.WAV", b"", "empty"),
        ("notes.wav", b"Heard two pipistrelles by the gate.", "not audio"),
        ("cut.wav", wavs.wav_bytes()[:30], "cut short"),
        ("header.wav", wavs.wav_bytes()[:44], "no sound"),
        ("rate.wav", riff(fmt(0), chunk(b"data", AUDIO)), "at 0 Hz"),
        ("wide.wav", riff(fmt(96_000, 9000), chunk(b"data", AUDIO)), "9000 channels"),
        ("adpcm.wav", riff(fmt(encoding=17), chunk(b"data", AUDIO)), "uncompressed"),
        ("chunks.wav", riff(chunk(b"junk", b"") * 2000), "more than 1000"),
        ("broken.flac", b"fLaC" + b"\x55" * 200, "cannot be decoded"),
        ("renamed.wav", b"ID3\3" + bytes(50), "lossy"),
        ("a.MP3", b"x", "original WAV"),
        ("a.zc", b"x", "zero-crossing"),
        ("P7132033.37#", b"x", "zero-crossing"),
        ("a.w4v", wavs.wav_bytes(), "Kaleidoscope"),
        ("a.wac", b"WAac", "Kaleidoscope"),
        ("a.aiff", b"FORM", "Convert it to WAV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, name, contents, words):
    with pytest.raises(RecordingError, match=words) as caught:
        describe(save(tmp_path / name, contents))
    assert caught.value.path == tmp_path / name


def test_a_file_that_shrinks_or_vanishes_is_reported(tmp_path):
    recording = describe(make_wav(tmp_path / "a.wav", SOUND))
    make_wav(recording.path, SOUND[:100])
    with pytest.raises(RecordingError, match="shrank"):
        recording.read()
    recording.path.unlink()
    with pytest.raises(RecordingError, match="drive is connected"):
        recording.read()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_a_pipe_is_refused_without_waiting_on_it(tmp_path):
    os.mkfifo(tmp_path / "a.wav")
    with pytest.raises(RecordingError, match="not an ordinary file"):
        describe(tmp_path / "a.wav")


@pytest.mark.parametrize("rate_hz", [96_000, 312_500, 384_002, 1_000_000])
def test_any_rate_in_range_is_accepted(tmp_path, rate_hz):
    assert open_recording(make_wav(tmp_path / "a.wav", [5], rate_hz)).duration_s == 1 / rate_hz


@pytest.mark.parametrize(
    ("rate_hz", "given", "words"),
    [
        (38_400, None, "--time-expansion 10"),
        (95_999, None, "too slowly"),
        (1_000_001, None, "Resample"),
        (44_100, 2, "88200 Hz"),
        (44_100, 100, "4410000 Hz"),
    ],
)
def test_a_rate_out_of_range_is_refused_and_never_guessed(tmp_path, rate_hz, given, words):
    with pytest.raises(RecordingError, match=words):
        open_recording(make_wav(tmp_path / "a.wav", SOUND, rate_hz), given)


def test_wav_files_need_no_heavy_library(tmp_path):
    script = (
        "import sys, noctule.audio as audio; audio.describe(sys.argv[1]).read();"
        "print({'soundfile', 'scipy', 'polars', 'xml.etree'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, make_wav(tmp_path / "a.wav")]
    assert subprocess.check_output(command, text=True).strip() == "set()"
