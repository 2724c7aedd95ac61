import os

import numpy as np
import pytest
import soundfile
from hypothesis import settings
from threadpoolctl import threadpool_limits

from tests.support import RATE, ROOT, buzz, demo, hiss
from training.work.workers import open_workers

threadpool_limits(1)  # idle BLAS threads spin, and the tests fill every core by themselves
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # for SciPy's own, which loads later, and for child processes
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since the tests on a microphone mostly wait."""
    return (os.cpu_count() or 1) + 1


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own data."""
    monkeypatch.setenv("SLEEPGAUGE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    return tmp_path / "home"


@pytest.fixture
def wav(tmp_path):
    def write(samples, name="clip.wav", rate=RATE, **options):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / name, samples, rate, **options)
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    """Six speakers with nine clips each. The label, 1 to 9, lowers the pitch."""
    folder, rng = tmp_path_factory.mktemp("corpus"), np.random.default_rng(0)
    lines = ["file_name,label,speaker,partition,kind"]
    for speaker, partition in enumerate(["train"] * 3 + ["devel"] * 2 + ["test"]):
        for label in range(1, 10):
            name = f"s{speaker}_{label}.wav"
            soundfile.write(folder / name, buzz(260 - 17 * label + rng.normal(0, 4), seed=10 * speaker + label), RATE)
            lines.append(f"{name},{label},s{speaker},{partition},{('high', 'middle', 'low')[(label - 1) // 3]}")
    (folder / "labels.csv").write_text("\n".join(lines) + "\n")
    return folder / "labels.csv"


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def workers(cache):
    with open_workers(cache=cache) as opened:
        yield opened


@pytest.fixture(scope="session")
def speech_table(tmp_path_factory):
    """Pieces of the demo, whose label rises as it grows drowsy. The last row is an unlabelled one without speech."""
    folder, lines = tmp_path_factory.mktemp("speech"), ["file_name,kss"]
    for at in range(28):
        soundfile.write(folder / f"{at}.wav", demo()[at * 3 * RATE // 2 :][: 3 * RATE], RATE)
        lines.append(f"{at}.wav,{1 + at * 9 // 28}")
    soundfile.write(folder / "quiet.wav", hiss(2), RATE)
    (folder / "labels.csv").write_text("\n".join([*lines, "quiet.wav,?"]) + "\n")
    return folder / "labels.csv"
