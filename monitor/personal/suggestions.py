"""When a check-in would teach the KSS gauge most."""

from collections.abc import Sequence

from monitor.personal.days import REST_SECONDS

_APART_SECONDS = 90 * 60  # sleepiness changes slowly, and nobody wants to be nagged
_SETTLING_SECONDS = 10 * 60  # into a run


class Suggestions:
    """The first test needs ratings from several days, and from both ends of the scale. So a check-in is due on a
    day without one, and when the voice lies clearly off its usual. Which of these it is must not be shown, as that
    would steer the rating.
    """

    def __init__(self) -> None:
        self._last = -float("inf")

    def is_due(self, now: float, run_seconds: float, verdict: str | None, checkin_times: Sequence[float]) -> bool:
        """`now` and the times are seconds since 1970. True at most once in an hour and a half."""
        latest = max(checkin_times, default=-float("inf"))
        if verdict is None or run_seconds < _SETTLING_SECONDS or now - max(latest, self._last) < _APART_SECONDS:
            return False
        if due := verdict in ("drowsy", "lively") or now - max(latest, self._last) > REST_SECONDS:
            self._last = now
        return due
