"""Baselines, alerts and other voices, on EmoDB speakers that the starter did not see."""

from functools import partial

import numpy as np

from benchmarks.common import DATA, RATE, read, table
from benchmarks.rooms import NOISES
from benchmarks.speakers import BORED, NEUTRAL, SAD, listen, talk, unseen_speakers
from monitor.frontend.chain import describe_clip
from monitor.frontend.settings import SPEECH_FRONT_END
from monitor.personal.adapt import with_baseline
from monitor.personal.adapted import AdaptedModel
from monitor.personal.voiceprint import Voiceprint
from training.bundled.material import list_sounds
from training.bundled.voices import train_voices
from training.features import rooms
from training.work.workers import open_workers

HALVINGS = 20
TURN_SECONDS = 30


def frames_of(clips):
    return np.concatenate([describe_clip(clip, SPEECH_FRONT_END).values for clip in clips])


def calibrated(speaker, frames, space=None):
    model = with_baseline(
        speaker.model, speaker.model.systems[0].features.describe_unordered(frames), len(frames) / 100
    )
    return AdaptedModel(model, Voiceprint(frames, space).new_filter, calibrated=True)


def halves(speaker):
    """For random halvings of the neutral clips: the second half's value, without and with the first as baseline."""
    rng, clips = (
        np.random.default_rng(0),
        [describe_clip(clip, SPEECH_FRONT_END).values for clip in speaker.clips(NEUTRAL)],
    )
    found = []
    for _ in range(HALVINGS):
        order = rng.permutation(len(clips))
        first, second = (np.concatenate([clips[at] for at in order[half::2]]) for half in (0, 1))
        bag = speaker.model.systems[0].features.describe_unordered(second)
        found.append([model.outputs([bag])[0] for model in (speaker.model, calibrated(speaker, first).model)])
    return found


def varied(clips, minutes, rng):
    """A new gain and a new noise, at 15 to 35 dB SNR, about every minute."""
    parts = []
    while sum(map(len, parts)) < minutes * 60 * RATE:
        part = rooms.mix(talk(clips, 50, rng), read(NOISES[rng.integers(len(NOISES))]), rng.uniform(15, 35))
        parts.append(part * np.float32(10 ** rng.uniform(-1.3, -0.3)))
    return np.concatenate(parts)


def alerts(speaker, space):
    rng, neutral = np.random.default_rng(1), speaker.clips(NEUTRAL)
    calm = varied(neutral, 60, rng)
    stream = np.concatenate([calm, varied(speaker.clips(BORED, SAD), 1.5, rng)])
    readings = listen(calibrated(speaker, frames_of(neutral), space), stream)
    change = len(calm) / RATE
    delay = min((one.time - change for one in readings if one.alert and one.time > change), default=np.inf)
    refused = np.mean([one.state == "other_voice" for one in readings])
    return any(one.alert for one in readings if one.time <= change), delay, refused


def voices(speaker, speakers, space):
    """The share of readings in `other_voice`, with a voiceprint from half of the neutral clips."""
    rng, neutral = np.random.default_rng(2), speaker.clips(NEUTRAL)
    view = calibrated(speaker, frames_of(neutral[::2]), space)

    def refused(clips):
        readings = listen(view, talk(clips, TURN_SECONDS, rng)[: TURN_SECONDS * RATE])
        return np.mean([reading.state == "other_voice" for reading in readings])

    others = [refused(other.clips(NEUTRAL, BORED, SAD, 2)) for other in speakers if other is not speaker]
    return np.mean(others), refused(neutral[1::2]), refused(speaker.clips(BORED)), refused(speaker.clips(SAD))


def main():
    sounds = list_sounds(DATA)
    with open_workers() as workers:
        speakers = unseen_speakers(workers)
        spread = np.std(workers.run("", [partial(halves, speaker) for speaker in speakers]), axis=0, ddof=1)
        ratios = spread[:, 1] / spread[:, 0]
        figures = (
            *(f"{one:.1f}" for one in spread.mean(axis=0)),
            f"{ratios.mean():.2f} ({ratios.min():.2f} to {ratios.max():.2f})",
        )
        table(("Spread without a baseline", "With one", "Ratio"), [figures])

        spaces = [
            train_voices([s for s in sounds if (s.corpus, s.kind) != ("emodb", one.name)], workers) for one in speakers
        ]
        pairs = list(zip(speakers, spaces, strict=True))
        shares = np.mean(workers.run("", [partial(voices, one, speakers, space) for one, space in pairs]), axis=0)
        table(("Others turned away", "Own neutral", "Own bored", "Own sad"), [[f"{share:.1%}" for share in shares]])

        false, delays, refused = np.transpose(workers.run("", [partial(alerts, *pair) for pair in pairs]))
        figures = int(false.sum()), int((delays <= 60).sum()), np.sort(delays).round().tolist(), f"{refused.mean():.1%}"
        table(
            ("Speakers with an alert in a neutral hour", "Alerted within 60 s", "Delays", "Own voice turned away"),
            [figures],
        )


if __name__ == "__main__":
    main()
