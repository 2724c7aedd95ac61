"""What the gauge asks and does at its user's keys: the welcome, a calibration, a check-in, and help."""

import random
from datetime import datetime
from enum import Enum, auto

from monitor.errors import SleepgaugeError
from monitor.model.file import load_model
from monitor.outputs.gauge.contents import Prompt
from monitor.outputs.wording import KSS_STEPS, QUESTIONS, RATING_QUESTION
from monitor.personal.enrol import DoubtError, enrol
from monitor.stream.run import Run
from monitor.stream.take import CALIBRATION_SECONDS, CHECKIN_SECONDS, Take

ESCAPE = "\x1b"
_PATIENCE_SECONDS = 180  # after this the user has gone, and a rating or "rested" would no longer be true
_WELCOME = Prompt(
    (
        "sleepgauge hears how drowsy you sound, against you when rested. Do you feel rested now? Then press y and "
        "talk for half a minute. From then on it keeps your readings and a description of your voice on this "
        "computer, never audio.",
        "It compares your voice with you when rested. Rested now? Press y, and talk for 30 s. "
        "It keeps readings and a voice profile here, never audio.",
    ),
    ("y I am rested", "n not now", "q quit"),
)
_RATING = Prompt(
    (RATING_QUESTION, "How sleepy have you just felt?"),
    ("1-9 your rating", "Esc cancel"),
    tuple(f"{step} {text}" for step, text in enumerate(KSS_STEPS, 1)),
)
_HELP = Prompt(
    ("Keys. Under the chart: ! is an alert, a digit a check-in, x not read.", "Chart: ! alert, 1-9 check-in, x unread"),
    ("Esc close",),
    (
        "c  calibrate, when you are rested",
        "k  check in: rate yourself, then talk",
        "a  acknowledge an alert: no repeats",
        "s  snooze alerts for 15 min, or resume",
        "m  this is me: read the voice left out",
        "space  pause, or go on",
        "Esc  cancel, or clear a message",
        "q  quit",
    ),
)


class _Step(Enum):
    NONE = auto()
    WELCOME = auto()
    HELP = auto()
    RATING = auto()
    TALKING = auto()
    UNSAVED = auto()


class Dialog:
    """Only a run on a microphone, with a profile, can `enrol`. The speech stays in memory until it is saved."""

    def __init__(self) -> None:
        self._step = _Step.NONE
        self._now = self._since = 0.0
        self._rating: int | None = None
        self._question = self._obstacle = ""
        self._force = False
        self._microphone = ""

    @staticmethod
    def can_enrol(run: Run) -> bool:
        return not run.is_recording and run.profile is not None and run.monitor.adapted.takes_profile

    @property
    def is_open(self) -> bool:
        return self._step is not _Step.NONE

    @property
    def awaits_rating(self) -> bool:
        return self._step is _Step.RATING

    def start(self, run: Run) -> None:
        if self.can_enrol(run) and run.monitor.adapted.lacks_baseline:
            self._step = _Step.WELCOME

    def prompt(self, run: Run) -> Prompt | None:
        if self._step is _Step.TALKING and run.take:
            what = f"Check-in, KSS {self._rating}" if self._rating else "Calibrating, while you are rested"
            text = f"{what}. Talk freely, as if to a friend; do not read aloud."
            progress = int(run.take.heard_seconds), round(run.take.seconds)
            return Prompt((f"{text} For instance: {self._question}", text), ("Esc cancel", "q quit"), progress=progress)
        if self._step is _Step.UNSAVED:
            return Prompt((self._obstacle,), ("y save it anyway" if self._force else "y try again", "n discard it"))
        return {_Step.WELCOME: _WELCOME, _Step.RATING: _RATING, _Step.HELP: _HELP}.get(self._step)

    def press(self, run: Run, key: str) -> bool:
        """Returns whether the key was for the dialog."""
        step, idle = self._step, self._step in (_Step.NONE, _Step.WELCOME)
        if step is _Step.HELP:  # a key that it explains also does its work
            self._close(run)
            return key in "?h" or self.press(run, key)
        if self.is_open and (key == ESCAPE or (key == "n" and step is not _Step.TALKING)):
            self._close(run)
        elif step is _Step.RATING and key in "123456789":
            self._talk(run, int(key))
        elif step is _Step.UNSAVED and key == "y":
            self._save(run)
        elif idle and key in "?h":
            self._go(_Step.HELP)
        elif idle and (key in "ck" or (key == "y" and step is _Step.WELCOME)):
            if not self.can_enrol(run):
                run.tell("That needs a microphone, and a model to which a profile applies.")
            elif key == "k":
                self._go(_Step.RATING)
            else:
                self._talk(run, None)
        else:
            return False
        return True

    def follow(self, run: Run, stream_seconds: float) -> None:
        """After each block."""
        self._now, talking = stream_seconds, self._step is _Step.TALKING
        if self._step is _Step.WELCOME and not run.monitor.adapted.lacks_baseline:
            self._close(run)
        elif talking and run.source.name != self._microphone:
            self._close(run, "The microphone changed, so nothing was saved.")
        elif talking and run.take and run.take.is_complete:
            self._save(run)
        elif self._step not in (_Step.NONE, _Step.WELCOME) and self._now - self._since > _PATIENCE_SECONDS:
            self._close(run, "" if self._step is _Step.HELP else "That was not finished in time, so nothing was saved.")

    def _go(self, step: _Step) -> None:
        self._step, self._since = step, self._now

    def _talk(self, run: Run, rating: int | None) -> None:
        self._go(_Step.TALKING)
        self._rating, self._question, self._force = rating, random.choice(QUESTIONS), False
        self._microphone = run.source.name
        run.take, run.paused = Take(CHECKIN_SECONDS if rating else CALIBRATION_SECONDS), False

    def _save(self, run: Run) -> None:
        assert run.take is not None and run.profile is not None
        try:
            now, rating = datetime.now().astimezone(), self._rating
            enrol(load_model(), run.profile, run.take.frames, self._microphone, now, kss=rating, force=self._force)
        except DoubtError as error:
            self._go(_Step.UNSAVED)
            self._obstacle, self._force = f"{error.doubt}. Save it all the same?", True
        except SleepgaugeError as error:
            self._go(_Step.UNSAVED)
            self._obstacle = f"Not saved. {error}"
        else:
            run.refresh()
            self._close(
                run,
                f"Saved your check-in, KSS {rating}."
                if rating
                else "Calibrated: the gauge now compares you with yourself.",
            )

    def _close(self, run: Run, message: str = "") -> None:
        self._step, run.take = _Step.NONE, None
        if message:
            run.tell(message)
