"""Typed text as a sequence of characters to write."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from ..errors import CalliError
from ..messages import translate
from .conversion import convert_to_traditional
from .normalization import normalize_standalone_char, normalize_text, tokenize_text

MAX_CHARACTERS = 5000


@dataclass(frozen=True)
class Character:
    char: str  # one code point, or an Ideographic Description Sequence
    traditional: str  # its reading in this phrase; seal and cursive forms are looked up by it
    after: str  # the separator that follows: "", " " or a line break
    typed: str = ""  # `char` before any conversion
    warning: str = ""  # set if the context leaves `traditional` in doubt


@dataclass(frozen=True)
class CharIndex:
    characters: tuple[Character, ...]
    invent: bool = False  # whether 草书 may borrow the 楷书 form of a character that it cannot assemble
    warnings: tuple[str, ...] = ()
    has_names: bool = False
    taiwan: bool = False

    @classmethod
    def of(
        cls,
        text: str,
        traditional: bool = False,
        keep: str = "",
        invent: bool = False,
        *,
        has_names: bool = False,
        taiwan: bool = False,
    ) -> Self:
        """Read a text. Punctuation and spaces become separators.

        Args:
            text: Up to MAX_CHARACTERS characters.
            traditional: Convert simplified characters, choosing each reading by context.
            keep: Characters that are never converted, in any script.
            invent: Let 草书 borrow the 楷书 form of a character that it lacks.
            has_names: The text is a seal, an inscription or a dedication, in which surnames are likely.
            taiwan: Use Taiwan's standard shapes (骨, 過) and, when converting, its spellings (為, 裡).
        """
        tokens = _tokenize_and_validate(text)
        # A description sequence takes part as its operator, so its components stay as typed.
        context = "".join(char[0] + separator for char, separator in tokens)
        conversions = convert_to_traditional(context, normalize_text(keep), has_names=has_names, taiwan=taiwan)
        characters, offset = [], 0
        for char, separator in tokens:
            conversion = conversions[offset]
            reading, warning = conversion.char + char[1:], ""
            if conversion.alternatives:
                before, after = (
                    context[max(offset - 3, 0) : offset + 1].split()[-1],
                    context[offset : offset + 4].split()[0],
                )
                warning = translate(
                    "In {context}, {char} was read as {reading}, but it may mean {alternatives}.",
                    context=before + after[1:],
                    char=char,
                    reading=reading,
                    alternatives="/".join(conversion.alternatives),
                )
            characters.append(Character(reading if traditional else char, reading, separator, char, warning))
            offset += 1 + len(separator)
        warnings = dict.fromkeys(character.warning for character in characters if traditional and character.warning)
        return cls(tuple(characters), invent, tuple(warnings), has_names, taiwan)

    @classmethod
    def of_each(cls, chars: Iterable[str], invent: bool = False, *, taiwan: bool = False) -> Self:
        """One character for each code point, as in a font: none is a separator, and none has a context."""
        characters = tuple(
            Character(char, convert_to_traditional(char, taiwan=taiwan)[0].char, "", char)
            for char in map(normalize_standalone_char, chars)
        )
        return cls(characters, invent, taiwan=taiwan)

    @property
    def text(self) -> str:
        return "".join(character.char for character in self.characters)

    @property
    def indices(self) -> list[int]:
        """A character's index is its code point, which no change of checkpoint or references can alter."""
        return [ord(char) for char in self.text]


def _tokenize_and_validate(text: str) -> list[tuple[str, str]]:
    if len(text) > 4 * MAX_CHARACTERS or len(tokens := tokenize_text(text)) > MAX_CHARACTERS:
        raise CalliError(
            translate("The text is over the limit of {limit:,} characters. Write it in parts.", limit=MAX_CHARACTERS)
        )
    if not tokens:
        raise CalliError(
            translate("There is nothing to write. Type at least one character; punctuation and spaces are only breaks.")
        )
    if any("\ud800" <= char <= "\udfff" or char == "\0" for token, _ in tokens for char in token):
        raise CalliError(translate("The text holds bytes that are not characters. Type or paste it again, as UTF-8."))
    return tokens
