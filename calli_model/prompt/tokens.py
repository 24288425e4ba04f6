"""The tokens of the prompt grammar."""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto


class Kind(Enum):
    """A token's syntactic category. `function_words.py` lists the words of each closed class."""

    # Terms, whose `value` is a canonical name.
    SCRIPT = auto()
    CALLIGRAPHER = auto()  # A style named by a person, who may also be the author or recipient of a text.
    STYLE = auto()  # A style named otherwise: 颜体, 曹全碑, a LoRA.
    WORK = auto()  # A style named by a title, which may also be the text to write.
    SHAPE = auto()
    INK = auto()
    # Names outside the vocabulary. Their `value` is the nearest canonical name, or empty.
    UNKNOWN_NAME = auto()
    UNKNOWN_WORK = auto()
    MISSPELLED_SCRIPT = auto()
    # Amounts.
    QUANTITY = auto()
    DEGREE = auto()
    POST_DEGREE = auto()
    MOSTLY = auto()
    LESS = auto()
    COMPARISON = auto()
    EACH = auto()
    TOO = auto()
    ENOUGH = auto()
    # Negation.
    NEGATION = auto()
    POST_NEGATION = auto()
    EXCEPT = auto()
    CHANGE = auto()
    REPLACED_BY = auto()
    # Connectives, prepositions and verbs.
    AND = auto()
    ALSO = auto()
    OR = auto()
    BUT = auto()
    WITH = auto()
    TO = auto()
    USE = auto()
    IMITATE = auto()
    BY = auto()
    FOR = auto()
    ABOUT = auto()
    AUTHOR = auto()
    WRITE = auto()
    POSSESSIVE = auto()
    ARTICLE = auto()
    # Nouns and pronouns.
    FORMER = auto()
    LATTER = auto()
    STYLE_NOUN = auto()
    TEXT_NOUN = auto()
    ANNOTATION = auto()
    PAGE_NOUN = auto()
    UNIT = auto()
    QUOTATION = auto()
    # Everything else.
    FILLER = auto()  # Adds nothing to a request, and needs no warning.
    IGNORED = auto()  # Recognized, but has no effect on the style.
    UNKNOWN = auto()
    SPACE = auto()  # White space beside a Chinese word, which separates phrases.
    STOP = auto()


STYLE_KINDS = frozenset({Kind.CALLIGRAPHER, Kind.STYLE, Kind.WORK, Kind.UNKNOWN_NAME, Kind.UNKNOWN_WORK})
ATTRIBUTE_KINDS = frozenset({Kind.SHAPE, Kind.INK})
TERM_KINDS = STYLE_KINDS | ATTRIBUTE_KINDS | {Kind.SCRIPT}


class Priority(IntEnum):
    """The condition under which a mention of a script or style takes effect, from the weakest to the strictest."""

    PRIMARY = auto()  # Always.
    SECONDARY = auto()  # If no primary mention of its own category exists.
    ATTRIBUTED = auto()  # As SECONDARY, and only in a script that the style has: "a poem by Su Shi".
    FALLBACK = auto()  # If the prompt names no other script or style: "Su Shi's poem", 篆书印章.


@dataclass(frozen=True)
class Quantity:
    """One number, or the terms of a ratio. `is_fraction` marks a part of the whole (70%, 七成) from 0 to 1."""

    values: tuple[float, ...]
    is_fraction: bool = False


@dataclass
class Token:
    """A span of the cleaned prompt, with the annotations that the grammar adds.

    Attributes:
        text: The span as typed.
        start: Its first character's index.
        value: A term's canonical name.
        is_ambiguous: Whether the alias is one of `AMBIGUOUS_ALIASES`.
        degree: The strength of an attribute or of a degree word, where 1 is unmodified.
    """

    kind: Kind
    text: str
    start: int
    value: str = ""
    is_ambiguous: bool = False
    degree: float = 1.0
    quantity: Quantity | None = None
    priority: Priority = Priority.PRIMARY
    is_negated: bool = False

    @property
    def stop(self) -> int:
        """The index after the span's last character."""
        return self.start + len(self.text)

    @property
    def is_latin(self) -> bool:
        """Whether the span starts with a Latin letter, accented or not."""
        return self.text[0].isalpha() and self.text[0] < "\u0250"


def merge_tokens(tokens: list[Token], kind: Kind, prompt: str, value: str = "") -> Token:
    """Return one token of `kind` that spans `tokens` in `prompt`."""
    return Token(kind, prompt[tokens[0].start : tokens[-1].stop], tokens[0].start, value)
