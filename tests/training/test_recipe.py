import pytest

from monitor import SleepgaugeError
from training.recipe import bundled_names, load_recipe


@pytest.mark.parametrize("name", bundled_names())
def test_bundled_recipes_load(name):
    assert load_recipe(name).name == name


def test_overrides_take_numbers_lists_and_words():
    recipe = load_recipe(
        "vetrab", ["codebook.size=64", "codebook.seeds=7,8", "scale=KSS", "regressor.refit=False", "study.sizes=32"]
    )
    assert (recipe.codebook.sizes, recipe.codebook.seed_list, recipe.study.sizes) == ((64,), (7, 8), (32,))
    assert (recipe.scale, recipe.regressor.refit) == ("kss", False)
    assert load_recipe("vetrab", ["codebook.seeds=2"]).codebook.seed_list == (1964, 423)


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("codebook.sise=3", "Did you mean codebook.size"),
        ("codebook.size=999999999", "codebook.size"),
        ("codebook=3", "codebook"),
        ("regressor.c=nan", "regressor.c"),
        ("ensemble.pca=0.95", "concatenate"),
        ("scale", "KEY=VALUE"),
    ],
)
def test_a_bad_setting_is_named(override, cause):
    with pytest.raises(SleepgaugeError, match=cause):
        load_recipe("vetrab", [override])


@pytest.mark.parametrize(
    ("text", "cause"),
    [("size = ", "not valid TOML"), ("#" * 10**5, "larger than"), ("a=" + "[" * 5000, "TOML")],
    ids=range(3),
)
def test_a_bad_file_is_refused(tmp_path, text, cause):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(SleepgaugeError, match=cause):
        load_recipe(tmp_path / "r.toml")
