import pytest

from stream_verify._runs.settings import HIDDEN, safe_settings


def test_only_safe_names_and_numbers_are_spelt_out():
    values = {"location": "any", "template": "grade this", "max_tokens": 5, "strict": True, "unset": None}
    settings = safe_settings(values, {"location"}, "match.")
    assert settings.pop("match.template").startswith("(digest ")
    assert settings == {"match.location": "any", "match.max_tokens": 5, "match.strict": True}


@pytest.mark.parametrize(
    "name", ["api_key", "OPENAI_API_KEY", "hf_token", "password", "extra_headers", "auth"]
)
def test_a_credential_reaches_neither_a_value_nor_a_digest(name):
    def settings(secret):
        return safe_settings({name: secret, "shown": {name: secret}, "other": [{name: secret}]}, {"shown"})

    assert settings("hunter2") == settings("rotated") == settings(1234)
    assert settings("hunter2")[name] == HIDDEN


@pytest.mark.parametrize("value", ["https://me:hunter2@host/?sig=hunter2", ["see https://host/?sig=hunter2"]])
def test_the_secret_of_a_url_is_hidden_under_a_safe_name_too(value):
    assert "hunter2" not in safe_settings({"url": value}, {"url"})["url"]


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
