"""URLs and errors as they may be shown. A user part or a query value may be a credential."""

import re

_HIDDEN = "***"
_URL = r"[A-Za-z][A-Za-z0-9+._-]+(::|://)"
# A path's functions fold the two slashes into one.
_URL_IN_TEXT = r"""(?<=[A-Za-z0-9]{2}):/[^\s"<>]*[^\s"<>'),:;]"""
# A password may hold a slash, as keys of S3 do; but neither a port nor the `::` of a chain starts one.
_USER = r"(?<=:/)(/?)([^/?#]*|[^/?#:@\[]{2,}:(?!:|\d+[/?#])[^@]*)@"
# Where text was cut short inside a user part, the `@` that would mark it is gone.
_CUT_OFF_USER = r"(?<=://)[^\s/@:]*(:(?!\d+/)[^\s@:]*)?\.\.\."
# It ends at a fragment, at a path inside an archive, or at the next URL of a chain.
_QUERY = r"(?s)(?<=\?)(?:(?!#|!/|::[A-Za-z0-9+.-]+://).)+"
_LABEL_OF_A_KEY = (
    r"""bearer |basic (?=\S{16})|(?:api[ _-]?key|token|secret|password)(?: provided)?["']?\s?[=:]"""
)
_START_OF_A_KEY = r"\b(?:sk-|hf_|gh[pousr]_|AKIA|AIza)(?=[\w-]{8})"
_CREDENTIAL = rf"""((?i:{_LABEL_OF_A_KEY})\s?["']?|{_START_OF_A_KEY})[\w.~+/=-]{{6,}}"""
_VALUE = r"(^|&)([^&=]*=(?!=|&|\Z))?([^&]+)"


def is_url(path: str) -> bool:
    return "://" in path and re.match(_URL, path) is not None


def is_web_url(path: str) -> bool:
    return path[:8].lower().startswith(("http://", "https://"))


def without_secrets(path: str) -> str:
    """A path or URL, for results and logs."""
    return _hide(path) if is_url(path) else path


def hide_secrets(text: str, url: str = "") -> str:
    """`text` without the secrets of any URL in it, nor those of `url` where they stand alone."""
    if url:
        from urllib.parse import unquote

        secrets = {form for secret in _secrets_of(url) for form in (secret, unquote(secret)) if form}
        for secret in sorted(secrets, key=len, reverse=True):
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", _HIDDEN, text)
    if ":/" not in text:
        return text
    return re.sub(_CUT_OFF_USER, f"{_HIDDEN}...", re.sub(_URL_IN_TEXT, lambda found: _hide(found[0]), text))


def hide_credentials(message: str) -> str:
    """`hide_secrets`, for an error message. A server's refusal often repeats the key that it was sent."""
    return re.sub(_CREDENTIAL, rf"\1{_HIDDEN}", hide_secrets(message))


def _hide(url: str) -> str:
    end = url.rfind("@") + 1  # To search for a user part beyond the last `@` could take quadratic time.
    url = re.sub(_USER, rf"\1{_HIDDEN}@", url[:end]) + url[end:]
    return re.sub(_QUERY, lambda query: re.sub(_VALUE, rf"\1\2{_HIDDEN}", query[0]), url)


def _secrets_of(url: str) -> list[str]:
    """A library that misreads a user part may show any piece of it, as a host, a port or a bucket."""
    pieces = [piece for _, user in re.findall(_USER, url) for piece in re.split("[:/@?#]", user)]
    return pieces + [value for query in re.findall(_QUERY, url) for *_, value in re.findall(_VALUE, query)]
