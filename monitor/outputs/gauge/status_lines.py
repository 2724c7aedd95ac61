"""The lines that are always there: whether alerts are on, how far the KSS gauge has come, and the keys."""

from math import ceil

from monitor.model.scales import Scale
from monitor.outputs.alerts import Alerter
from monitor.outputs.gauge.contents import Choices
from monitor.outputs.gauge.dialog import Dialog
from monitor.stream.reading import Reading
from monitor.stream.run import Run


def alerts(run: Run, alerter: Alerter, reading: Reading | None, *, has_keys: bool) -> tuple[bool, Choices]:
    """Whether they are on and, if not, why and what turns them on."""
    adapted, threshold = run.monitor.adapted, run.monitor.alert_threshold
    if adapted.lacks_baseline:
        if Dialog.can_enrol(run) and has_keys:
            return False, (
                "off: there is no baseline yet. When you are rested, c calibrates.",
                "off: no baseline; c calibrates",
            )
        fix = "use --profile" if run.is_recording and not run.profile else "run calibrate"
        return False, (f"off: there is no baseline; {fix}", f"off: no baseline; {fix}")
    if threshold is None:
        return False, ("off: give --alert-threshold" if adapted.may_alert else "off: no baseline for this model",)
    if run.paused:
        return False, ("off while paused; space resumes",)
    if alerter.snooze_seconds:
        return False, (f"snoozed for {ceil(alerter.snooze_seconds / 60)} min; s resumes",)
    if alerter.acknowledged:
        return True, ("on; this one is acknowledged, and will not repeat", "on; this one is acknowledged")
    if reading and reading.alert and has_keys:
        return True, (
            "on; this one repeats: press a to acknowledge it, or s to snooze",
            "on; a acknowledges, s snoozes",
        )
    card = adapted.model.card
    number, reach = card.scale.number(threshold), card.held_out and card.held_out.reach
    if reach and reach[1] < threshold and not card.scale.traits.is_relative:
        highest = card.scale.number(reach[1])
        return False, (
            f"from {number}, but this model seldom reads over {highest}; lower --alert-threshold",
            f"from {number}; it seldom passes {highest}",
        )
    return True, (f"on, for speech that stays above {number}", f"on, above {number}")


def kss(run: Run, *, has_keys: bool) -> Choices:
    adapted = run.monitor.adapted
    if not (progress := adapted.kss_progress):
        if adapted.model.card.scale is Scale.KSS:
            return ("from the model's own ratings",)
        return ("not with this model" if run.profile else "needs a profile's check-ins",)
    if adapted.model.card.scale is Scale.KSS:
        return (progress,)
    hint = "; k checks in" if Dialog.can_enrol(run) and has_keys else ""
    return f"not earned yet: {progress}{hint}", progress


def keys(run: Run, alerter: Alerter, reading: Reading | None) -> tuple[str, ...]:
    """The most urgent first."""
    sounding = reading is not None and reading.alert and not (alerter.acknowledged or alerter.snooze_seconds)
    names = ["a acknowledge", "s snooze"] if sounding else []
    if reading and reading.state == "other_voice":
        names.append("m this is me")
    if Dialog.can_enrol(run):
        names += ["c calibrate", "k check in"] if run.monitor.adapted.lacks_baseline else ["k check in", "c calibrate"]
    return *names, "space pause", "? help", "q quit"
