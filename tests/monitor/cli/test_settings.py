import pytest

from monitor import Profile
from monitor.cli.main import parse
from monitor.errors import SleepgaugeError
from tests.support import lively, run

TEXT = (
    "profile = 'Zoë'\ndevice = 3\nOn-Alert = 'echo $SLEEPGAUGE_VALUE'\nhistory = false\nhop = 2\nmodel = 'my.model'\n"
)


@pytest.fixture
def settings(home):
    home.mkdir()
    return home / "settings.toml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_settings_apply_and_the_command_line_goes_first(settings, encoding):
    settings.write_bytes(TEXT.replace("\n", "\r\n").encode(encoding))
    live = parse(["live"])
    assert (live.profile, live.device, live.on_alert) == ("Zoë", "3", "echo $SLEEPGAUGE_VALUE")
    assert (live.history, live.hop, live.model) == (False, 2, str(settings.with_name("my.model")))
    other = parse(["live", "--history", "--profile", "bo", "--hop", "0.5"])
    assert (other.history, other.profile, other.hop, other.device) == (True, "bo", 0.5, "3")


def test_they_name_the_profile_to_calibrate_but_never_one_to_replay_or_forget(settings, wav):
    settings.write_text(TEXT, "utf-8")
    run("calibrate", "--file", wav(lively(6)))
    assert Profile.names() == ["zoë"]
    assert parse(["replay", "a.wav"]).profile is parse(["forget"]).profile is parse(["demo"]).on_alert is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("devise = 'a'", "'devise' is no setting"),
        ("window = 1", "from 3 to 300"),
        ("history = 'false'", "without quotes"),
        ("device = ['a']", "one text"),
        ("device = Headset", "not valid TOML"),
        ("hop = 1\nHOP = 2", "twice"),
    ],
)
def test_a_mistake_is_named(settings, text, cause):
    settings.write_text(text)
    with pytest.raises(SleepgaugeError, match=f"settings.toml.*{cause}"):
        parse(["live"])
