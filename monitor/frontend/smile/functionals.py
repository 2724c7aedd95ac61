"""The functionals of a whole clip: ComParE's, and eGeMAPS."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from monitor.frontend.smile.binding import SETUP, config_path, connect, new_ring, open_smile, pad, stored_count, to_pcm
from monitor.units import FRAME_RATE, SAMPLE_RATE, Floats

_FUNCTIONAL_SETS = {"ComParE_2016": "compare/ComParE_2016.conf", "eGeMAPSv02": "egemaps/v02/eGeMAPSv02.conf"}
FUNCTIONAL_COUNT, EGEMAPS_COUNT = 6373, 88


def functionals(samples: Floats, sample_rate: int) -> tuple[Floats, Floats]:
    """The 6373 ComParE 2016 functionals of a whole clip, and the (n, 65) LLDs that they describe."""
    samples = pad(samples, sample_rate)
    ring = new_ring(len(samples) * FRAME_RATE // sample_rate + 1)
    with _for_a_clip("ComParE_2016", sample_rate) as smile:
        connect(smile, ring)
        found = _summarise(smile, samples)
    return found, ring[1 : 1 + stored_count(ring)]


def egemaps(samples: Floats, sample_rate: int) -> Floats:
    """The 88 eGeMAPS v02 functionals of a whole clip."""
    with _for_a_clip("eGeMAPSv02", sample_rate) as smile:
        return _summarise(smile, pad(samples, sample_rate))


def functional_names(name: str) -> list[str]:
    """openSMILE's names for the functionals of "ComParE_2016" or "eGeMAPSv02"."""
    with _for_a_clip(name, SAMPLE_RATE) as smile:
        count = smile.external_sink_get_num_elements("functionals")
        return [smile.external_sink_get_element_name("functionals", index) for index in range(count)]


@contextmanager
def _for_a_clip(name: str, sample_rate: int) -> Iterator[Any]:
    options = {
        "source": config_path("shared/standard_external_wave_input.conf.inc"),
        "sink": Path(__file__).with_name("clip.conf"),
        "bufferModeRbConf": config_path("shared/BufferModeRb.conf.inc"),
        "frameModeFunctionalsConf": config_path("shared/FrameModeFunctionals.conf.inc"),
        "sampleRate": sample_rate,
    }
    smile = open_smile(config_path(_FUNCTIONAL_SETS[name]), options)
    try:
        yield smile
    finally:
        with SETUP:
            smile.free()


def _summarise(smile: Any, samples: Floats) -> Floats:
    rows: list[Floats] = []
    smile.external_sink_set_callback("functionals", lambda row: rows.append(row.copy()))
    smile.external_audio_source_write_data("extsource", to_pcm(samples).tobytes())
    smile.external_audio_source_set_eoi("extsource")
    smile.run()
    return np.nan_to_num(rows[0], posinf=0, neginf=0)
