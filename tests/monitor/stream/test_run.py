import sqlite3
from dataclasses import replace
from datetime import UTC, datetime

from monitor import Listener, Profile, Run, RunSettings
from monitor.audio.source import Gap
from monitor.frontend.chain import describe_clip
from monitor.frontend.settings import SPEECH_FRONT_END
from tests.support import Script, drowsy, listen, lively


class Notebook(Listener):
    def __init__(self):
        self.readings, self.calibrated, self.events = [], [], []

    def on_reading(self, run, reading):
        self.readings.append(reading)
        self.calibrated.append(run.monitor.adapted.calibrated)

    def on_gap(self, run, gap):
        self.events.append(gap)

    def on_message(self, run, message):
        self.events.append(message)

    def on_end(self, run):
        self.events.append("finished" if run.finished else "stopped")


def test_a_run_gives_a_monitors_readings_and_prints_nothing(capfd):
    notebook = Notebook()
    Run(Script("desk", lively(9)), settings=RunSettings(5, 1, duration_seconds=8), listeners=[notebook]).run()
    assert [replace(one, clock=None) for one in notebook.readings] == listen(lively(8), window_seconds=5, hop_seconds=1)
    assert notebook.events == ["finished"] and capfd.readouterr() == ("", "")


def test_a_listener_can_pause_and_stop_it():
    class Controller(Listener):
        def on_reading(self, run, reading):
            run.paused = reading.time >= 5
            if reading.time >= 8:
                run.stop()

    notebook = Notebook()
    Run(Script("desk", Gap(1, "no_device"), lively(20)), listeners=[notebook, Controller()]).run()
    assert notebook.events == [Gap(1, "no_device"), "stopped"]
    assert [(one.time, one.state) for one in notebook.readings[1::7]] == [
        (1, "no_device"),
        (4.5, "ok"),
        (8, "paused"),
    ]


def test_a_change_of_microphone_changes_the_baseline_and_empties_the_window():
    Profile().add(describe_clip(drowsy(20)[:160_000], SPEECH_FRONT_END).values, "desk", datetime.now(UTC))
    notebook, later = Notebook(), drowsy(20)[160_000:]
    Run(Script("desk", later, "headset", later), profile=Profile(), listeners=[notebook]).run()
    before, after = notebook.readings[17], notebook.readings[-1]
    assert (notebook.calibrated[17], notebook.calibrated[-1]) == (True, False)
    assert before.low < 50 < before.high and after.value > before.value + 3 and after.speech < 11
    assert "microphone is now headset" in notebook.events[0]


def test_a_profile_that_another_program_holds_is_not_waited_for_and_is_read_once_it_is_free():
    profile, notebook = Profile(), Notebook()

    class Holder(Listener):
        def on_reading(self, run, reading):
            if reading.time == 1:
                profile.add(describe_clip(lively(), SPEECH_FRONT_END).values, "desk", datetime.now(UTC))
                self.connection = sqlite3.connect(profile.path, isolation_level=None)
                self.connection.execute("BEGIN EXCLUSIVE")
            elif reading.time == 5:
                self.connection.close()

    Run(Script("desk", lively(9)), profile=profile, listeners=[Holder(), notebook]).run()
    assert not any(notebook.calibrated[:10]) and notebook.calibrated[-1]
    assert not any("Another program" in event for event in notebook.events)
