import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from monitor.features.bags.histogram import Histogram


@given(st.integers(1, 20), st.lists(st.tuples(st.sampled_from(["push", "evict", "retract"]), st.integers(0, 30))))
def test_the_running_histogram_equals_a_recount(capacity, steps):
    histogram, kept, rng = Histogram(capacity, 3, 11), np.empty((0, 3), np.int32), np.random.default_rng(0)
    for action, amount in steps:
        if action == "push":
            histogram.push(words := rng.integers(11, size=(amount, 3), dtype=np.int32))
            kept = np.concatenate([kept, words])[-capacity:]
        else:
            getattr(histogram, action)(amount := min(amount, len(kept)))
            kept = kept[amount:] if action == "evict" else kept[: len(kept) - amount]
        assert np.array_equal(histogram.words(histogram.start, histogram.stop), kept)
        assert np.array_equal(histogram.counts, np.bincount(kept.ravel(), minlength=11))
