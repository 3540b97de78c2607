"""An operator's name in its two spellings."""

import re

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def snake_case(name: str) -> str:
    """The name of an op type's files and kernel entry, as msopgen derives it: `Abc2DEF` gives `abc2_def`."""
    return _WORD_START.sub("_", name).lower()


def upper_camel_case(name: str) -> str:
    """`leaky_relu` gives `LeakyRelu`. A name that is already an op type stays as it is."""
    return "".join(word[:1].upper() + word[1:] for word in re.split(r"[-_ ]+", name))
