"""How far gain, microphones, rooms, noise and encodings move the starter's readings of unseen speakers."""

from collections import Counter
from functools import partial

import numpy as np

from benchmarks.common import DATA, RATE, read, table
from benchmarks.speakers import BORED, NEUTRAL, SAD, listen, mean_value, talk, unseen_speakers
from monitor import score_file
from training.features import rooms
from training.work.workers import open_workers

SECONDS = 60
SETTLED_SECONDS = 30  # readings count once the window has filled, or turned over
# The starter has heard only synthetic noise, so all of these are new to it.
NOISES = sorted((DATA / "nonspeech" / "ambient").glob("*.ogg"))


def pcm(samples):
    return np.round(samples * 32767).clip(-32768, 32767).astype(np.int16)


def gain(decibels):
    return lambda x, *_: pcm(x * 10 ** (decibels / 20))


def noise(snr_db):
    return lambda x, rng, number: rooms.mix(x, read(NOISES[number % len(NOISES)]), snr_db)


CONDITIONS = {
    "Clean, peaks at -6 dB": lambda x, *_: x,
    "Gain: peaks just under full scale": gain(5.9),
    "Gain: -30 dB, 16 bits": gain(-30),
    "Gain: falls by 20 dB in mid-stream": lambda x, *_: pcm(np.where(np.arange(len(x)) < 6 * RATE, x, x / 10)),
    "High-pass at 250 Hz, 2nd order": lambda x, *_: rooms.high_pass(x, 250, 2),
    "High-pass at 250 Hz, 4th order": lambda x, *_: rooms.high_pass(x, 250, 4),
    "Reverberation 0.4 s, as strong as the direct sound": lambda x, rng, _: rooms.reverberate(x, 0.4, 0, rng),
    "Reverberation 0.4 s, 20 dB stronger": lambda x, rng, _: rooms.reverberate(x, 0.4, -20, rng),
    "Real noise, 15 dB SNR": noise(15),
    "Real noise, 10 dB SNR": noise(10),
    "Real noise, 5 dB SNR": noise(5),
    "Real noise, 0 dB SNR": noise(0),
    "8 kHz sampling": lambda x, *_: rooms.band_limit(x, 8000),
    "Telephone band (8 kHz, high-pass at 300 Hz)": lambda x, *_: rooms.high_pass(rooms.band_limit(x, 8000), 300, 4),
    "Clipped by 6 dB": gain(12),
    "Clipped by 12 dB": gain(18),
    "Clipped by 18 dB": gain(24),
    "Clipped by 24 dB": gain(30),
}


def measure(number, speaker, labels):
    rng = np.random.default_rng(number)
    stream = talk(speaker.clips(*labels), SECONDS, rng)
    stream = stream * (0.5 / np.abs(stream).max())
    results = (listen(speaker.model, change(stream, rng, number)) for change in CONDITIONS.values())
    return [[reading for reading in readings if reading.time > SETTLED_SECONDS] for readings in results]


def main():
    with open_workers() as workers:
        speakers = unseen_speakers(workers)
        states = ((NEUTRAL,), (BORED, SAD))
        found = workers.run("", [partial(measure, n, s, labels) for n, s in enumerate(speakers) for labels in states])
    means = np.array([[mean_value(readings) for readings in stream] for stream in found])
    rows = []
    for at, name in enumerate(CONDITIONS):
        states = Counter(reading.state for stream in found for reading in stream[at])
        valued = states.pop("ok", 0) / sum(len(stream[at]) for stream in found)
        shift = np.abs(means[:, at] - means[:, 0])
        figures = ("", "")
        if valued > 0.5:
            figures = (f"{np.nanmean(shift):.1f}", f"{np.nanmean(means[1::2, at]) - np.nanmean(means[::2, at]):.0f}")
        elif valued:
            figures = f"({np.nanmean(shift):.1f})", ""
        rows.append((name, *figures, f"{valued:.0%}", ", ".join(f"`{state}`" for state, _ in states.most_common(2))))
    table(("Condition", "Shift", "Gap", "With a value", "Otherwise"), rows)

    values = {path.name: score_file(path).prediction for path in sorted((DATA / "formats").iterdir())}
    shifts = {name: np.nan if value is None else value - values["pcm16.wav"] for name, value in values.items()}
    table(
        ("Encoding", "Shift"),
        [(name, f"{shift:+.1f}".replace("+nan", "no value")) for name, shift in shifts.items() if not abs(shift) < 0.5],
    )
    print(f"\nThe other {sum(abs(shift) < 0.5 for shift in shifts.values())} are within 0.5.")


if __name__ == "__main__":
    main()
