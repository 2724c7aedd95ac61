import shutil

import numpy as np
import openpyxl
import pytest

from monitor import SleepgaugeError
from monitor.model.scales import Scale
from tests.support import buzz
from training.corpus.corpus import load_corpus
from training.corpus.labels import Target
from training.corpus.rows import Columns

FORMS = {
    "semicolons": lambda text: text.replace(",", ";").encode(),
    "tabs in UTF-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "a mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "a title": lambda text: f"Données, été 2026\n\n{text}".encode("cp1252"),
    "empty rows": lambda text: text.replace("\n", "\n,,,,\n\n").encode(),
    "capitals": lambda text: text.replace("file_name,label", "File Name,LABEL").replace("train", "Train").encode(),
    "decimal commas": lambda text: text.replace(",", ";").replace(";3;", ";3,0;").encode(),
}


def columns_of(corpus):
    return corpus.names, corpus.labels.tolist(), corpus.speakers.tolist(), corpus.partitions.tolist()


@pytest.mark.parametrize("form", FORMS)
def test_a_table_as_people_save_it_gives_the_clean_corpus(table, workers, form):
    table.with_name("other.csv").write_bytes(FORMS[form](table.read_text()))
    assert columns_of(load_corpus(table.with_name("other.csv"), workers)) == columns_of(load_corpus(table, workers))


@pytest.mark.spreadsheet
def test_so_does_a_spreadsheet_with_other_column_names(table, workers):
    book = openpyxl.Workbook()
    book.active.append(["Clip", "Rating", "Who", "Partition"])
    for line in table.read_text().splitlines()[1:]:
        name, label, *rest = line.split(",")
        book.active.append([name, int(label), *rest[:2]])
    book.save(table.with_name("book.xlsx"))
    corpus = load_corpus(table.with_name("book.xlsx"), workers, columns=Columns("clip", "rating", "who"))
    assert columns_of(corpus) == columns_of(load_corpus(table, workers))


def test_all_problems_are_listed_at_once_by_row(table, workers):
    table.with_name("noise.wav").write_text("not audio")
    shutil.copy(table.with_name("s0_1.wav"), table.with_name("twin.wav"))
    rows = ["s0_1.wav,1,a,train", "gone.wav,2,a,train", "noise.wav,3,a,train", "s0_2.wav,12,a,train"]
    rows += [
        "twin.wav,4,a,train",
        "s0_3.wav,5,a,test",
        "s0_4.wav,x,b,train",
        "s0_5.wav,6,b,fold1",
        "s0_6.wav,7,5,b,train",
    ]
    table.with_name("bad.csv").write_text("\n".join(["file_name,label,speaker,partition", *rows]))
    with pytest.raises(SleepgaugeError) as caught:
        load_corpus(table.with_name("bad.csv"), workers, Target(scale=Scale.KSS))
    causes = (
        "missing",
        "not audio",
        "off the scale",
        "duplicate of row 2",
        "one partition",
        "not a number",
        "fold1",
        "more cells",
    )
    for row, (line, cause) in enumerate(zip(str(caught.value).splitlines()[1:], causes, strict=True), 3):
        assert f"row {row}:" in line and cause in line


def test_the_scale_is_kss_only_when_someone_says_so(table, workers):
    table.with_name("rated.csv").write_text(table.read_text().replace("label", "KSS"))
    assert load_corpus(table, workers).scale == "label"
    assert load_corpus(table, workers, Target(scale=Scale.KSS)).scale == "kss"
    assert load_corpus(table.with_name("rated.csv"), workers).scale == "kss"


@pytest.mark.parametrize(("folder", "scale"), [("ComParE2019_ContinuousSleepiness", "kss"), ("mine", "label")])
def test_the_challenges_layout(wav, tmp_path, workers, folder, scale):
    for at, name in enumerate(("train_0001", "devel_0001", "test_0001", "test_0002")):
        wav(buzz(100 + at), f"{folder}/wav/{name}.wav")
    (tmp_path / folder / "lab").mkdir()
    (tmp_path / folder / "lab/labels.csv").write_text(
        "file_name,label\ntrain_0001.wav,3\ndevel_0001.wav,8\ntest_0001.wav,?\n"
    )
    corpus = load_corpus(tmp_path / folder, workers)
    assert (corpus.partitions.tolist(), corpus.scale) == (["train", "devel", "test", "test"], scale)
    np.testing.assert_equal(corpus.labels, [3, 8, np.nan, np.nan])


@pytest.mark.parametrize(
    ("names", "labels", "speakers"),
    [
        (["bea/Amused/1", "bea/Neutral/1", "sam/Sleepy/1"], [np.nan, 0, 1], ["bea", "bea", "sam"]),
        (["bea_Neutral/1", "sam_Sleepy/1"], [0, 1], ["bea", "sam"]),
        (
            ["thorsten-emotional_v02/neutral/1", "thorsten-emotional_v02/sleepy/1"],
            [0, 1],
            ["thorsten-emotional_v02"] * 2,
        ),
        (["wav/03a01Nc", "wav/08b10Ta"], [5, 8], ["03", "08"]),
    ],
)
def test_downloaded_folders(wav, tmp_path, workers, names, labels, speakers):
    for at, name in enumerate(names):
        wav(buzz(100 + at), f"corpus/{name}.wav")
    corpus = load_corpus(tmp_path / "corpus", workers)
    np.testing.assert_equal(corpus.labels, labels)
    assert (corpus.speakers.tolist(), corpus.scale) == (speakers, "label")


@pytest.mark.parametrize("separator", [",", ";"])
def test_a_quote_that_swallows_rows_is_named_and_a_note_of_two_lines_is_not(table, workers, separator):
    lines = table.read_text().replace(",", separator).splitlines()
    start = lines[20].rpartition(separator)[0] + separator
    table.with_name("quote.csv").write_text("\n".join([*lines[:20], start + '"tired', *lines[21:]]))
    with pytest.raises(SleepgaugeError, match=r"row 21: a quote .* is not closed"):
        load_corpus(table.with_name("quote.csv"), workers)
    table.with_name("quote.csv").write_text("\n".join([*lines[:20], start + '"tired,\nand late"', *lines[21:]]))
    assert len(load_corpus(table.with_name("quote.csv"), workers).clips) == 54


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("start,end", "0,1", "1.5,3"),
        ("Start (ms),End (ms)", "0,1000", "1500,3000"),
        ("start,duration", "0,1", "1.5,1.5"),
        ("start,end", "0 days 00:00:00,0 days 00:00:01", "0:01.5,"),
    ],
)
def test_segments_are_read(wav, tmp_path, workers, header, first, second):
    samples = buzz(120, 3)
    wav(samples, "long.wav", subtype="FLOAT")
    (tmp_path / "t.csv").write_text(f"file,{header},label\nlong.wav,{second},2\nlong.wav,{first},1\n")
    late, early = (clip.read() for clip in load_corpus(tmp_path / "t.csv", workers).clips)
    assert np.array_equal(early, samples[:16_000]) and np.array_equal(late, samples[24_000:])


@pytest.mark.parametrize(("times", "cause"), [("0,9", "past the end"), ("2,1", "must last"), ("noon,2", "not a time")])
def test_a_segment_that_is_not_there_is_named(wav, tmp_path, workers, times, cause):
    wav(buzz(120, 3), "long.wav")
    (tmp_path / "t.csv").write_text(f"file,start,end,label\nlong.wav,{times},2\n")
    with pytest.raises(SleepgaugeError, match=f"row 2: .*{cause}"):
        load_corpus(tmp_path / "t.csv", workers)


def test_identical_audio_with_one_label_is_used_once(table, workers):
    shutil.copy(table.with_name("s0_1.wav"), table.with_name("again.wav"))
    table.with_name("twice.csv").write_text(table.read_text() + "again.wav,1,s0,train,high\n")
    corpus = load_corpus(table.with_name("twice.csv"), workers)
    assert (len(corpus.clips), len(corpus.listed), corpus.listed[-1][1]) == (54, 55, 0)
