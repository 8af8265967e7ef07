import pytest

from stream_verify._runs.settings import HIDDEN, has_hidden_part, safe_settings


def test_only_safe_names_and_numbers_are_spelt_out():
    values = {"location": "any", "template": "grade this", "max_tokens": 5, "strict": True, "unset": None}
    settings = safe_settings(values, {"location"}, "match.")
    assert settings.pop("match.template").startswith("(digest ")
    assert settings == {"match.location": "any", "match.max_tokens": 5, "match.strict": True}


@pytest.mark.parametrize(
    "name",
    [
        *("api_key", "OPENAI_API_KEY", "JUDGE_KEY", "token", "hf_token", "judge_token", "backend_token"),
        *("password", "extra_headers", "auth"),
    ],
)
def test_a_credential_reaches_neither_a_value_nor_a_digest(name):
    def settings(secret):
        return safe_settings({name: secret, "shown": {name: secret}, "other": [{name: secret}]}, {"shown"})

    assert settings("hunter2") == settings("rotated") == settings(1234)
    assert settings("hunter2")[name] == HIDDEN


@pytest.mark.parametrize("value", ["https://me:hunter2@host/?sig=hunter2", ["see https://host/?sig=hunter2"]])
def test_the_secret_of_a_url_is_hidden_under_a_safe_name_too(value):
    assert "hunter2" not in safe_settings({"url": value}, {"url"})["url"]


@pytest.mark.parametrize("name", ["key", "eos_token", "think_end_token", "header", "signature"])
def test_under_a_doubtful_name_a_change_shows_unless_the_value_is_long_enough_for_a_credential(name):
    def setting(value):
        return safe_settings({name: value}, ())[name]

    assert len({setting("score"), setting("easy"), setting("a" * 15), setting(2), HIDDEN}) == 5
    assert setting("a" * 16) == setting({"short": "x"}) == setting(1234) == HIDDEN


def test_a_boolean_is_no_credential():
    values = {"add_bos_token": True, "use_auth": False}
    assert safe_settings(values, ()) == values


@pytest.mark.parametrize("value", ["Bearer hunter2hunter2", ["stop", "sk-hunter2hunter2"]])
def test_a_credential_under_a_safe_name_becomes_a_digest(value):
    assert safe_settings({"until": value}, {"until"})["until"].startswith("(digest ")


@pytest.mark.parametrize(
    ("value", "is_whole"),
    [({"password": "x"}, False), ("https://host/?set=easy", False), ("x" * 90 + " s3://b?k=1", False)]
    + [(value, True) for value in ({"mode": "x"}, "https://host/set", "***", 3)],
)
@pytest.mark.parametrize("shown", [(), ("a",)])
def test_a_setting_says_when_a_part_of_it_is_hidden(value, is_whole, shown):
    assert has_hidden_part(safe_settings({"a": value}, shown)["a"]) is not is_whole


def nested(leaf):
    for _ in range(200):
        leaf = [leaf]
    return leaf


@pytest.mark.parametrize("shown", [(), ("a",)])
def test_any_change_shows_and_every_value_is_short(shown):
    values = ["x" * 500, "x" * 499 + "y", {"b": 1}, {"b": 2}, float("inf"), 2**70, nested(1), nested(2)]
    texts = [safe_settings({"a": value}, shown)["a"] for value in values]
    assert (len(set(texts)), max(map(len, texts)) <= 80) == (len(values), True)
    assert safe_settings({"a": {"b": 1, "c": 2}}, shown) == safe_settings({"a": {"c": 2, "b": 1}}, shown)
