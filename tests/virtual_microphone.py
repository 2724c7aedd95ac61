"""A private PulseAudio server. Its default microphone hears whatever `paplay` plays."""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from unittest import mock


@contextmanager
def sound_server():
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, PULSE_SERVER=f"unix:{folder}/socket"):
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no"]
        command += [f"--load=module-native-protocol-unix socket={folder}/socket auth-anonymous=1"]
        command += ["--load=module-null-sink rate=48000 norewinds=1"]
        env = os.environ | {"HOME": folder, "XDG_RUNTIME_DIR": folder}
        with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as process:
            try:
                while process.poll() is None and subprocess.run(["pactl", "info"], capture_output=True).returncode:
                    time.sleep(0.1)
                yield process
            finally:
                process.kill()
