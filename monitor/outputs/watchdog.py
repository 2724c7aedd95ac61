"""Tells a user who is not watching that the gauge cannot read them."""

from monitor.outputs.notify import Notifier
from monitor.shifts.log import ASLEEP_SECONDS, Moment
from monitor.stream.reading import advice
from monitor.stream.run import Listener, Run

_UNREAD_SECONDS = 120
_CURE = 20  # seconds of trouble that a second of read speech makes up for: a sentence or two, not a stray word
_RECOVERED_SECONDS = 30  # of speech that was read, before there is another notification
_SAME_CAUSE_SECONDS = 3600  # a microphone with a noise gate is "muted" in every long pause
_NO_TROUBLE = ("ok", "listening", "paused")


class Watchdog(Listener):
    """Notifies once for each spell of trouble. Other voices are trouble only while it has read nobody."""

    def __init__(self, notifier: Notifier) -> None:
        self._notifier = notifier
        self._unread_seconds: dict[str, float] = {}
        self._recovered_seconds: float = _RECOVERED_SECONDS
        self._has_read = False
        self._told: dict[str, float] = {}

    def on_moment(self, run: Run, moment: Moment) -> None:
        if moment.state == "ok" and moment.speech_seconds > 0:
            self._recovered_seconds += moment.speech_seconds
            self._has_read = True
            cured = _CURE * moment.seconds
            self._unread_seconds = {state: left - cured for state, left in self._unread_seconds.items() if left > cured}
        if moment.state in _NO_TROUBLE or moment.seconds > ASLEEP_SECONDS:
            return
        if moment.state == "other_voice" and self._has_read:
            return
        unread = self._unread_seconds
        unread[moment.state] = unread.get(moment.state, 0.0) + moment.seconds
        if sum(unread.values()) >= _UNREAD_SECONDS:
            self._tell(run, max(unread, key=unread.__getitem__), self._notifier.lived_seconds(moment.time))
            unread.clear()

    def _tell(self, run: Run, state: str, now: float) -> None:
        recovered, self._recovered_seconds = self._recovered_seconds >= _RECOVERED_SECONDS, 0.0
        told = self._told.get(state)
        if now >= _UNREAD_SECONDS / 2 and (told is None or (recovered and now - told >= _SAME_CAUSE_SECONDS)):
            self._told[state] = now
            message = f"No reading for two minutes. {advice(state, is_recording=run.is_recording)}"
            self._notifier.notify(run, message)
            run.tell(message)
