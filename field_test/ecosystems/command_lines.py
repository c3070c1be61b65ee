"""Reading the command line of a package manager."""

from collections.abc import Sequence


def plain_words(arguments: Sequence[str], with_value: Sequence[str]) -> list[str]:
    """The arguments that are no options. The word after each of `with_value` is left out along with it."""
    words = []
    previous = ""
    for word in arguments:
        if not (word.startswith("-") or word in with_value or previous in with_value):
            words.append(word)
        previous = word
    return words
