"""How an alert sounds, repeats, and is silenced. None of it blocks the stream."""

from monitor.outputs.notify import Notifier
from monitor.outputs.wording import describe
from monitor.shifts.log import Moment
from monitor.stream.reading import Reading
from monitor.stream.run import Listener, Run

SNOOZE_SECONDS = 900  # about as long as a break or a coffee takes to work


class Alerter(Listener):
    """Notifies of an alert every `repeat_seconds` (0: once) until it is acknowledged, and runs `command` once.

    An alert that starts during a snooze does both when that is over, if it is still on.
    """

    def __init__(self, notifier: Notifier, command: str | None, repeat_seconds: float) -> None:
        self._notifier, self._command, self._repeat_seconds = notifier, command, repeat_seconds
        self._alert: Reading | None = None  # the first reading of the one that is on
        self._sounded: float | None = None
        self._now = self._snoozed_until = 0.0
        self.acknowledged = False

    @property
    def snooze_seconds(self) -> float:
        """That are left."""
        return max(0.0, self._snoozed_until - self._now)

    def acknowledge(self) -> None:
        """Silence this alert, and no later one."""
        self.acknowledged = self._alert is not None

    def toggle_snooze(self) -> None:
        self._snoozed_until = 0.0 if self.snooze_seconds else self._now + SNOOZE_SECONDS
        self.acknowledged = False
        if self._sounded is not None:
            self._sounded = -float("inf")  # so it sounds as soon as the snooze is over

    def on_start(self, run: Run) -> None:
        wanted = self._command or run.settings.alerts.threshold is not None
        if wanted and run.monitor.alert_threshold is None:
            lack = (
                "this model's scale needs --alert-threshold"
                if run.monitor.adapted.may_alert
                else "they need a baseline"
            )
            run.tell(f"Alerts are off: {lack}.")

    def on_alert(self, run: Run, reading: Reading) -> None:
        self._alert, self._sounded, self.acknowledged = reading, None, False
        self._sound(run)

    def on_moment(self, run: Run, moment: Moment) -> None:
        self._now = self._notifier.lived_seconds(moment.time)
        if not moment.alert:
            self._alert, self.acknowledged = None, False
        elif not run.paused:
            self._sound(run)

    def on_block(self, run: Run) -> None:
        self._notifier.collect(run)

    def _sound(self, run: Run) -> None:
        if self._alert is None or self.acknowledged or self.snooze_seconds:
            return
        if self._sounded is None:
            self._notifier.notify(run, f"Sustained high reading: {describe(self._alert)}")
            if self._command:
                fields = ("time", "scale", "value", "low", "high", "speech")
                values = {f"SLEEPGAUGE_{name.upper()}": str(getattr(self._alert, name)) for name in fields}
                self._notifier.start(run, self._command, values)
        elif self._now - self._sounded >= (self._repeat_seconds or float("inf")):
            self._notifier.notify(run, "The alert is still on. In the gauge, a acknowledges it and s snoozes.")
        else:
            return
        self._sounded = self._now
