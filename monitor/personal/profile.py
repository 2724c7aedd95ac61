"""A user's calibrations, check-ins and days on disk. They hold LLDs in no order, and no audio."""

import sqlite3
from collections.abc import Container, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime

from monitor.audio.devices import same_microphone
from monitor.errors import SleepgaugeError
from monitor.features.markers import Markers
from monitor.frontend.settings import REVISION
from monitor.personal import days as stored_days
from monitor.personal import entries as stored
from monitor.personal import hearings as stored_hearings
from monitor.personal.days import Day
from monitor.personal.entries import ProfileEntry
from monitor.personal.names import DEFAULT_NAME, profile_name
from monitor.places import profiles_folder
from monitor.storage import database
from monitor.storage.files import erase
from monitor.units import FRAME_RATE, Floats

RECORDING = "a recording"  # stands for the microphone of an entry that came from a file
_LEAST_ENTRY_SECONDS = 4
_VERSION = 3
_SCHEMA = (*stored.SCHEMA, *stored_days.SCHEMA, *stored_hearings.SCHEMA)
_PATIENCE_SECONDS = 0.2  # of a running gauge, with a program that holds the file


def check_length(frames: Floats) -> None:
    if (seconds := len(frames) / FRAME_RATE) < _LEAST_ENTRY_SECONDS:
        raise SleepgaugeError(
            f"There were only {seconds:.1f} s of speech, and {_LEAST_ENTRY_SECONDS} s are needed. "
            "Nothing was saved; try again with more."
        )


class Profile:
    """One person's calibrations and check-ins, in the data folder. Names ignore letter case.

    Raises `SleepgaugeError` for a name that is no plain word, and for a file that cannot be used at all.
    """

    def __init__(self, name: str = DEFAULT_NAME) -> None:
        self.name = profile_name(name)
        self.path = profiles_folder() / f"{self.name}.db"
        self._busy_seconds = database.BUSY_SECONDS
        self._damaged: list[int] = []
        self.damage: str | None = None  # what `entries` had to leave out

    @staticmethod
    def names() -> list[str]:
        """Of the stored profiles."""
        return sorted(path.stem for path in profiles_folder().glob("*.db"))

    @classmethod
    def stored(cls) -> list[Profile]:
        """Those of them that `--profile` can name."""
        found = []
        for name in cls.names():
            with suppress(SleepgaugeError):
                found.append(cls(name))
        return found

    @staticmethod
    def erase_all() -> None:
        """Every profile, and any copy or journal of one in their folder, whatever its name."""
        erase(profiles_folder().glob("*.db*", case_sensitive=False))

    def impatient(self) -> Profile:
        """The same profile for a running gauge, whose reads give up at once while another program holds the file."""
        same = Profile(self.name)
        same.path, same._busy_seconds = self.path, _PATIENCE_SECONDS
        return same

    def require(self) -> Profile:
        """Itself, if it has been stored."""
        if not self.path.exists():
            raise self.unknown()
        return self

    def unknown(self) -> SleepgaugeError:
        known = f"Choose from {', '.join(self.names())}, or make it" if self.names() else "Make it"
        return SleepgaugeError(
            f"There is no profile '{self.name}'. {known} with: sleepgauge calibrate --profile {self.name}"
        )

    def entries(self, *, check_frames: bool | Container[int] = True) -> list[ProfileEntry]:
        """The undamaged ones, oldest first. Afterwards, `damage` names the others."""
        with self._reading() as connection:
            survey = stored.survey(connection, check_frames=check_frames) if connection else stored.Survey()
        self._damaged, self.damage = survey.damaged, None
        if survey.damaged:
            which = f"{'entries' if survey.damaged[1:] else 'entry'} {', '.join(map(str, survey.damaged))}"
            self.damage = (
                f"Profile '{self.name}' is damaged, and is used without {which}. Restore {self.path} from a copy, "
                f"or erase what is damaged with: sleepgauge checkin --profile {self.name} --remove {survey.damaged[0]}"
            )
        elif survey.unchecked:
            self.damage = f"The checksums of profile '{self.name}' are damaged. Restore {self.path} from a copy."
        if any(entry.front_end_revision > REVISION for entry in survey.entries):
            raise SleepgaugeError(f"{self.path} was written by a newer sleepgauge. Upgrade sleepgauge.")
        return sorted(survey.entries, key=lambda entry: (entry.time, entry.id))

    def days(self) -> list[Day]:
        """The summaries of days of use, oldest first. If one is damaged, `damage` says so afterwards."""
        with self._reading() as connection:
            found, damaged = stored_days.read(connection) if connection else ({}, False)
        if damaged and not self.damage:
            self.damage = (
                f"Some of the days that profile '{self.name}' has learnt from are damaged, and are not used. "
                f"Restore {self.path} from a copy, or erase them with: sleepgauge forget --history"
            )
        return list(found.values())

    def keep_day(self, day: Day) -> None:
        """Nothing is kept for a profile that has been erased meanwhile."""
        if self.path.exists():
            with self._writing(_PATIENCE_SECONDS) as connection:
                stored_days.write(connection, day)

    def erase_days(self) -> None:
        if self.path.exists():
            with self._writing() as connection:
                connection.execute("DELETE FROM days")

    def hearings(self, basis: str) -> dict[int, Floats]:
        with self._reading() as connection:
            return stored_hearings.read(connection, basis) if connection else {}

    def keep_hearings(self, basis: str, hearings: Mapping[int, Floats]) -> None:
        """They only save time, so a file that refuses them is no error."""
        if self.path.exists():
            with suppress(SleepgaugeError), self._writing(_PATIENCE_SECONDS) as connection:
                stored_hearings.write(connection, basis, hearings)

    def frames(self, entry: ProfileEntry) -> Floats:
        """(n, 130). A row's LLDs and its deltas come from different moments."""
        with self._reading() as connection:
            frames = stored.frames(connection, entry.id) if connection else None
        if frames is None:
            raise SleepgaugeError(f"Entry {entry.id} of '{self.name}' has just been removed. Run the command again.")
        return frames

    def add(
        self,
        frames: Floats,
        microphone: str,
        time: datetime,
        *,
        kss: int | None = None,
        markers: Markers = Markers(),
        replace: bool = False,
    ) -> int:
        """Store (n, 130) frames of speech, and return their id. `personal.enrol` checks whose they are first.

        `replace` drops this microphone's calibrations, and the days that were learnt on it.
        """
        check_length(frames)
        with self._writing() as connection:
            for entry in stored.survey(connection, check_frames=False).entries if replace else ():
                if entry.kss is None and same_microphone(entry.microphone, microphone):
                    stored.delete(connection, entry.id)
            days = stored_days.read(connection)[0] if replace else {}
            stored_days.delete(
                connection, [n for n, day in days.items() if same_microphone(day.microphone, microphone)]
            )
            return stored.insert(connection, frames, markers, microphone, time, kss)

    def remove(self, number: int) -> None:
        """Erase one entry. With a damaged one go all that are damaged, as the file is then written anew."""
        sound = self.entries()
        if number in self._damaged:
            self._rewrite(sound)
        elif number in (entry.id for entry in sound):
            with self._writing() as connection:
                stored.delete(connection, number)
        else:
            raise SleepgaugeError(
                f"'{self.name}' has no entry {number}. See: sleepgauge checkin --profile {self.name} --list"
            )

    def erase(self) -> None:
        erase(database.files_of(self.path))

    def _reading(self) -> AbstractContextManager[sqlite3.Connection | None]:
        return database.reading(self.path, _VERSION, busy_seconds=self._busy_seconds)

    @contextmanager
    def _writing(self, busy_seconds: float = database.BUSY_SECONDS) -> Iterator[sqlite3.Connection]:
        with database.writing(self.path, _SCHEMA, _VERSION, busy_seconds=busy_seconds) as connection:
            if database.version_of(connection) == 1:
                stored.add_checksums(connection)
            yield connection

    def _rewrite(self, sound: list[ProfileEntry]) -> None:
        """SQLite cannot delete from damaged pages."""
        new, old = (self.path.with_name(f"{self.path.name}-{suffix}") for suffix in ("new", "old"))
        erase(database.files_of(new))
        with database.reading(self.path, _VERSION) as source, database.writing(new, _SCHEMA, _VERSION) as target:
            assert source is not None
            for entry in sound:
                stored.copy(source, target, entry)
            for day in stored_days.read(source)[0].values():
                stored_days.write(target, day)
        self.path.replace(old)
        new.replace(self.path)
        erase([old])
