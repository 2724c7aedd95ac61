"""The one error that users are meant to see."""


class SleepgaugeError(Exception):
    """Bad input or a missing resource. The message names the cause and the mend."""
