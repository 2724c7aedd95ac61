"""The one error that users are meant to see."""

from numbers import Real


class SleepgaugeError(Exception):
    """Bad input or a missing resource. The message names the cause and the fix."""


def checked_number(value: object, what: str, low: float, high: float) -> float:
    """`value`, if it is a number within the limits."""
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise SleepgaugeError(f"{value!r} cannot be {what}. Give a number from {low:g} to {high:g}.")
    return float(value)
