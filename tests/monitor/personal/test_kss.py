import numpy as np

from monitor.personal import kss


def verdict(seed, feeling, count=24):
    rng = np.random.default_rng(seed)
    hours = np.sort(24 * (np.arange(count) // 2) + rng.uniform(8, 22, count))
    voice = (hours % 24 - 15) / 6 + rng.normal(0, 0.7, count)
    ratings = np.round(5 + 2 * feeling(rng, voice, (hours % 24 - 15) / 4)).clip(1, 9)
    bags = rng.dirichlet(np.ones(40), count)
    return kss.judge(kss.Checkins(hours, hours % 24, ratings, 10 * voice, bags, bags.mean(axis=0)))


def switches(feeling):
    return sum(verdict(seed, feeling).missing is None for seed in range(40))


def test_ratings_that_follow_the_voice_earn_kss():
    assert switches(lambda rng, voice, clock: voice + rng.normal(0, 0.4, len(voice))) >= 34


def test_shuffled_ratings_and_the_time_of_day_do_not():
    assert switches(lambda rng, voice, clock: rng.permutation(voice)) <= 1
    assert switches(lambda rng, voice, clock: clock + rng.normal(0, 0.3, len(clock))) <= 1


def test_it_says_what_is_missing():
    assert "when you felt sleepy" in verdict(0, lambda rng, voice, clock: -np.abs(voice)).missing


def test_a_night_shift_is_one_waking_day():
    assert kss.waking_days(np.array([21.0, 25, 30, 45, 49, 54])).tolist() == [0, 0, 0, 1, 1, 1]
