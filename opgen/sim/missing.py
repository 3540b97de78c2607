"""Says which headers and calls the compiler could not find."""

import re

_QUOTED = r"['‘]([^'’]+)['’]"  # noqa: RUF001  (g++ uses these in a UTF-8 locale)
_HEADER = re.compile(rf"fatal error: (?:(\S+): No such file|{_QUOTED} file not found)")
_NAME = re.compile(
    rf"error: (?:{_QUOTED} (?:was not declared|has not been declared|is not a member of|does not name a|in namespace)"
    rf"|(?:.* has no member named|no (?:member|type|template) named|use of undeclared identifier"
    rf"|unknown type name|there are no arguments to) {_QUOTED})"
)
_MOST_NAMES = 5  # the later ones tend to follow from the first


def what_is_missing(output: str) -> str:
    """Sentences to follow the errors of g++ or clang, if they are about something that does not exist."""
    if headers := _found(_HEADER, output):
        return (
            f"\nMissing header: {headers}. If it is your source tree's, name its folder with -I. "
            "If it is CANN's, the simulator does not have it."
        )
    if names := _found(_NAME, output):
        return f"\nNot declared: {names}. If a name is CANN's, the simulator does not have it."
    return ""


def is_undeclared(name: str, output: str) -> bool:
    return any(name in groups for groups in _NAME.findall(output))


def _found(pattern: re.Pattern[str], output: str) -> str:
    names = dict.fromkeys("".join(groups) for groups in pattern.findall(output))
    return ", ".join(list(names)[:_MOST_NAMES])
