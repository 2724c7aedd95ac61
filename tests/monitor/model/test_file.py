import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor import SleepgaugeError, load_model, score_file
from monitor.model.file import STARTER, save_model
from monitor.storage.archive import read_archive, write_archive
from tests.support import shared
from training.bundled.material import list_sounds
from training.fitting.metrics import spearman
from training.work.cache import file_key


def test_the_starter_is_small_and_says_what_it_is():
    card = load_model().card
    assert STARTER.stat().st_size < 5e6
    assert (card.scale, card.recipe["front_end"]["gate"], card.held_out.earned) == ("voice", True, True)


def test_the_starter_ranks_the_speakers_that_it_has_never_heard():
    clips = [sound for sound in list_sounds(shared("")) if (sound.corpus, sound.share) == ("emodb", "test")]
    model = load_model()
    assert not {file_key(sound.path)[:12] for sound in clips} & set(model.card.fitted_clips)
    values = np.array([score_file(sound.path, model).prediction for sound in clips], float)
    assert spearman(np.array([int(sound.label) for sound in clips]), values) >= 0.88


def test_a_model_survives_a_round_trip_byte_for_byte(tmp_path):
    save_model(load_model(), tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == STARTER.read_bytes()


@given(st.integers(100, 2_000_000), st.booleans())
def test_damage_is_refused_by_name_or_harmless(tmp_path_factory, place, cut):
    path, data = tmp_path_factory.getbasetemp() / "hurt.model", bytearray(STARTER.read_bytes())
    data[place] ^= 0xFF
    path.write_bytes(data[:place] if cut else data)
    try:
        weights = load_model(path).systems[0].weights
    except SleepgaugeError as error:
        assert "hurt.model" in str(error)
    else:
        assert np.array_equal(weights, load_model().systems[0].weights)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    write_archive(tmp_path / "new", b'{"format": "sleepgauge-model", "version": 99}', {})
    with pytest.raises(SleepgaugeError, match=r"version 99.*Upgrade"):
        load_model(tmp_path / "new")


@pytest.mark.parametrize(
    "change", [{"0/weights": np.zeros((3, 1))}, {"0/bias": np.array([np.nan])}, {"0/mean": np.zeros(2)}]
)
def test_arrays_that_do_not_fit_are_refused(tmp_path, change):
    header, arrays = read_archive(STARTER, "model")
    write_archive(tmp_path / "odd", header, arrays | change)
    with pytest.raises(SleepgaugeError, match="damaged"):
        load_model(tmp_path / "odd")


def test_a_bomb_is_refused_unopened(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "bomb", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("a.npy", "w") as member,
    ):
        for _ in range(300):
            member.write(bytes(2**20))
    with pytest.raises(SleepgaugeError, match="larger than"):
        load_model(tmp_path / "bomb")


def test_a_pickle_is_never_loaded(tmp_path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([print], object))
    (tmp_path / "m").write_bytes(STARTER.read_bytes())
    with zipfile.ZipFile(tmp_path / "m", "a") as archive:
        archive.writestr("extra.npy", pickled.getvalue())
    with pytest.raises(SleepgaugeError, match="damaged"):
        load_model(tmp_path / "m")
