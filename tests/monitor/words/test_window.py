import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from monitor.words.window import Window


@given(st.integers(1, 20), st.lists(st.tuples(st.sampled_from(["push", "expire", "retract"]), st.integers(0, 30))))
def test_the_running_histogram_equals_a_recount(capacity, steps):
    window, kept, rng = Window(capacity, 3, 11), [], np.random.default_rng(0)
    for time, (action, amount) in enumerate(steps):
        if action == "push":
            words = rng.integers(11, size=(amount, 3), dtype=np.int32)
            window.push(words, time)
            kept = (kept + [(time, row) for row in words])[-capacity:]
        elif action == "expire":
            window.expire(time - amount)
            kept = [entry for entry in kept if entry[0] >= time - amount]
        else:
            window.retract(amount)
            kept = kept[: max(0, len(kept) - amount)]
        rows = np.array([row for _, row in kept], int).reshape(-1, 3)
        assert np.array_equal(window.words(window.start, window.stop), rows)
        assert np.array_equal(window.counts, np.bincount(rows.ravel(), minlength=11))
