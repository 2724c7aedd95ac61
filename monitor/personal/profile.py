"""A user's calibrations and check-ins on disk. They hold LLDs in no order, and no audio."""

import re
import sqlite3
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from monitor.audio.devices import same_microphone
from monitor.database import erase, transaction
from monitor.errors import SleepgaugeError
from monitor.frontend.settings import FrontEndSettings
from monitor.places import data_folder
from monitor.units import FRAME_RATE, LLD_COUNT, Floats

DEFAULT_NAME = "default"
RECORDING = "a recording"  # stands for the microphone of a sample that came from a file
FRONT_END = FrontEndSettings("ComParE_2016", level=True, gate=True)  # of every frame in version 1
MIN_SPEECH_SECONDS = 4
_KEPT_FRAMES = 1500  # of a longer sample, so many are drawn at random
_VERSION = 1
_SCHEMA = """
CREATE TABLE IF NOT EXISTS samples (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, kss INTEGER,
    microphone TEXT NOT NULL, seconds REAL NOT NULL, frames BLOB NOT NULL
)"""


@dataclass(frozen=True)
class Sample:
    """A check-in or, without `kss`, a calibration. `time` keeps the offset of the clock at that moment."""

    id: int
    time: datetime
    kss: int | None
    microphone: str
    seconds: float


class Profile:
    def __init__(self, name: str = DEFAULT_NAME) -> None:
        if not re.fullmatch(r"\w[\w .-]{0,59}", name):
            raise SleepgaugeError(f"'{name}' cannot name a profile. Use up to 60 letters, digits and dashes.")
        self.name = name.lower()  # the same on every file system
        self.path = data_folder() / "profiles" / f"{self.name}.db"

    @staticmethod
    def names() -> list[str]:
        return sorted(path.stem for path in (data_folder() / "profiles").glob("*.db"))

    def require(self) -> "Profile":
        if not self.path.exists():
            raise SleepgaugeError(
                f"There is no profile '{self.name}'. Make it with: sleepgauge calibrate --profile {self.name}"
            )
        return self

    def samples(self) -> list[Sample]:
        """All of them, oldest first."""
        if not self.path.exists():
            return []
        with self._open() as database:
            rows = database.execute("SELECT id, time, kss, microphone, seconds FROM samples").fetchall()
        found = [Sample(number, datetime.fromisoformat(time), *rest) for number, time, *rest in rows]
        return sorted(found, key=lambda sample: (sample.time, sample.id))

    def frames(self, sample: Sample) -> Floats:
        """(n, 130). A row's LLDs and its deltas come from different moments."""
        with self._open() as database:
            row = database.execute("SELECT frames FROM samples WHERE id = ?", (sample.id,)).fetchone()
        if row is None or not row[0] or len(row[0]) % (8 * LLD_COUNT):
            raise SleepgaugeError(f"Sample {sample.id} is damaged. Run: sleepgauge checkin --remove {sample.id}")
        return np.frombuffer(row[0], "<f4").reshape(-1, 2 * LLD_COUNT)

    def add(
        self, frames: Floats, microphone: str, time: datetime, *, kss: int | None = None, replace: bool = False
    ) -> int:
        """Store a sample and return its id. `replace` drops this microphone's earlier calibrations."""
        seconds = len(frames) / FRAME_RATE
        if seconds < MIN_SPEECH_SECONDS:
            raise SleepgaugeError(
                f"There were only {seconds:.1f} s of speech, and {MIN_SPEECH_SECONDS} s are needed. "
                "Nothing was saved; try again with more."
            )
        # Sorting leaves no trace of the order, and parts each frame from the deltas that point to the next.
        rng = np.random.default_rng(len(frames))
        halves = [half[rng.permutation(len(half))[:_KEPT_FRAMES]] for half in np.hsplit(frames, 2)]
        blob = np.hstack([half[np.lexsort(half.T)] for half in halves]).astype("<f4").tobytes()
        with self._open() as database:
            if replace:
                database.create_function("same", 2, same_microphone)
                database.execute("DELETE FROM samples WHERE kss IS NULL AND same(microphone, ?)", (microphone,))
            values = (time.isoformat(timespec="seconds"), kss, microphone, seconds, blob)
            return database.execute("INSERT INTO samples VALUES (NULL, ?, ?, ?, ?, ?)", values).lastrowid or 0

    def remove(self, number: int) -> None:
        if number not in (sample.id for sample in self.samples()):
            raise SleepgaugeError(f"'{self.name}' has no entry {number}. See: sleepgauge checkin --list")
        with self._open() as database:
            database.execute("DELETE FROM samples WHERE id = ?", (number,))

    def erase(self) -> bool:
        return erase(self.path)

    def _open(self) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(self.path, _SCHEMA, _VERSION)
