"""The prompt parser: tokenization, name detection and the grammar, then resolution against a model's styles."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from ..errors import CalliError
from ..messages import translate
from .aliases import clean_text, fold_text, get_name_key
from .attributes import (
    collect_attribute_degrees,
    create_conflict_error,
    create_contradiction_error,
    create_ink_settings,
)
from .blend import compute_blend_weights
from .grammar import annotate_tokens
from .patterns import find_matches
from .style import StyleCondition
from .tokenizer import MAX_NAME_UNITS, UNIT_PATTERN, Tokenizer, get_builtin_terms
from .tokens import STYLE_KINDS, Kind, Priority, Token
from .unknown_names import NameDetector
from .vocabulary import SCRIPTS, STYLE_ALIASES, WORK_CALLIGRAPHERS

MAX_PROMPT_LENGTH = 500
_MAX_NAME_LENGTH = 40
_SUGGESTION_COUNT = 5
_UNKNOWN_STYLE_KINDS = (Kind.UNKNOWN_NAME, Kind.UNKNOWN_WORK)
_NO_EFFECT_KINDS = {
    *(Kind.UNKNOWN, Kind.IGNORED, Kind.QUOTATION, Kind.QUANTITY, Kind.UNIT),
    *(Kind.PAGE_NOUN, Kind.ANNOTATION, Kind.MISSPELLED_SCRIPT),
}


@dataclass(frozen=True)
class ParsedPrompt:
    """The condition that a prompt asks for, and a warning if some of its words had no effect."""

    condition: StyleCondition
    warnings: tuple[str, ...]


def check_style_name(name: str) -> str:
    """Return the name for a new style with its spaces normalized, or raise `CalliError` if prompts cannot use it."""
    name = " ".join(name.split())
    if not (
        name.isprintable()
        and any(char.isalpha() for char in name)
        and len(name) <= _MAX_NAME_LENGTH
        and len(UNIT_PATTERN.findall(fold_text(clean_text(name)))) <= MAX_NAME_UNITS
    ):
        raise CalliError(
            translate(
                "A style's name needs letters or characters, and at most {count} characters or words. Choose another.",
                count=MAX_NAME_UNITS,
            )
        )
    term = get_builtin_terms().get(get_name_key(name))
    if term and term.kind not in STYLE_KINDS:
        raise CalliError(
            translate("In prompts, {name!r} already names a script or an attribute. Choose another name.", name=name)
        )
    return name


class PromptParser:
    """A parser for the prompts of one model."""

    def __init__(
        self, styles: Mapping[str, Sequence[str]], unlisted_styles: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        """Create a parser.

        Args:
            styles: Each available style's scripts, most usual first. A later style, such as a LoRA, takes over
                every alias of an earlier one with the same name.
            unlisted_styles: The same for styles that are accepted but never suggested.
        """
        self.styles = styles
        self._scripts_by_name = {**(unlisted_styles or {}), **styles}
        self._tokenizer = Tokenizer(self._scripts_by_name)
        self._name_detector = NameDetector(self._tokenizer.terms)

    def parse(self, prompt: str, default_style_weights: Mapping[str, float] | None = None) -> ParsedPrompt:
        """Parse `prompt`. The styles in `default_style_weights` apply if it names none, even if it is empty.

        Raises:
            CalliError: The prompt names nothing, names an unavailable style, or is contradictory or ambiguous.
        """
        if len(prompt) > MAX_PROMPT_LENGTH:
            raise CalliError(
                translate(
                    "The prompt is over the limit of {count} characters. Name a script, a style or both.",
                    count=MAX_PROMPT_LENGTH,
                )
            )
        prompt = clean_text(prompt)[: 2 * MAX_PROMPT_LENGTH]  # NFKC expands a few ligatures many times over.
        tokens = self._name_detector.merge_names(self._tokenizer.tokenize(prompt), prompt)
        annotate_tokens(tokens)
        script, mentions = self._select_mentions(tokens)
        self._check_mentions(tokens, script, mentions)
        excluded = {token.value for token in tokens if token.is_negated and token.priority is Priority.PRIMARY}
        weights = compute_blend_weights(tokens, mentions)
        if not weights:
            defaults = {name: weight for name, weight in (default_style_weights or {}).items() if name not in excluded}
            weights = {name: weight / sum(defaults.values()) for name, weight in defaults.items() if weight}
        degrees = collect_attribute_degrees(tokens)
        if not (script or weights or any(degrees.values())):
            raise CalliError(
                translate(
                    "The prompt {prompt!r} names no script or style. Try {scripts}, or {styles}.",
                    prompt=prompt.strip(),
                    scripts=", ".join(name for name in SCRIPTS if name not in excluded),
                    styles=self._suggest_styles(prompt, None),
                )
            )
        condition = StyleCondition(
            script=script or self._get_default_script(weights, excluded),
            style_weights=weights,
            stroke_weight=degrees.get("粗", 0.0) - degrees.get("细", 0.0),
            aspect=degrees.get("扁", 0.0) - degrees.get("长", 0.0),
            erosion=degrees.get("碑刻", 0.0),
            ink=create_ink_settings(degrees),
        )
        ignored = _list_ignored_phrases(tokens, prompt)
        warning = translate("These words in the prompt had no effect: {words}.", words=", ".join(ignored))
        return ParsedPrompt(condition, (warning,) if ignored else ())

    def _select_mentions(self, tokens: list[Token]) -> tuple[str | None, list[Token]]:
        """Return the script and the mentions of styles that take effect, and mark the other mentions as ignored."""
        candidates = [token for token in tokens if token.kind in {*STYLE_KINDS, Kind.SCRIPT} and not token.is_negated]

        def select(kinds: set[Kind] | frozenset[Kind], *priorities: Priority) -> list[Token]:
            groups = ([t for t in candidates if t.kind in kinds and t.priority is priority] for priority in priorities)
            return next(filter(None, groups), [])

        scripts = select({Kind.SCRIPT}, Priority.PRIMARY, Priority.SECONDARY)
        styles = select(STYLE_KINDS, Priority.PRIMARY, Priority.SECONDARY) or [
            token
            for token in select({Kind.CALLIGRAPHER}, Priority.ATTRIBUTED)
            if not scripts or scripts[0].value in self._scripts_by_name.get(token.value, ())
        ]
        if not (scripts or styles):
            scripts = select({Kind.SCRIPT}, Priority.FALLBACK)
            styles = [token for token in select(STYLE_KINDS, Priority.FALLBACK) if self._is_available(token)]
        # 颜真卿的勤礼碑 asks for the work alone.
        for pattern in ("(<name>)<POSSESSIVE|SCRIPT|SPACE>*(?=(<name>))", "(<name>)<BY>(?=(<name>))"):
            for (first,), (second,) in find_matches(pattern, tokens):
                for work, calligrapher in ((first, second), (second, first)):
                    if WORK_CALLIGRAPHERS.get(work.value) == calligrapher.value and work in styles:
                        has_shares = any(token.kind is Kind.QUANTITY for token in tokens)
                        calligrapher.value = calligrapher.value if has_shares else work.value
        selected_names = {token.value for token in (*scripts, *styles)}
        for token in candidates:
            if token not in (*scripts, *styles):
                is_redundant = token.value in selected_names and token.kind not in _UNKNOWN_STYLE_KINDS
                token.kind = Kind.FILLER if is_redundant else Kind.IGNORED
        if len(script_names := list(dict.fromkeys(token.value for token in scripts))) > 1:
            raise create_conflict_error(*script_names[:2])
        return next(iter(script_names), None), styles

    def _is_available(self, mention: Token) -> bool:
        return mention.kind not in _UNKNOWN_STYLE_KINDS and mention.value in self._scripts_by_name

    def _check_mentions(self, tokens: list[Token], script: str | None, mentions: list[Token]) -> None:
        """Raise `CalliError` for a misspelled, unavailable, contradicted or merely alternative name."""
        misspelled_scripts = [] if script else [token for token in tokens if token.kind is Kind.MISSPELLED_SCRIPT]
        for token in (*mentions, *misspelled_scripts):
            if self._is_available(token):
                continue
            is_known = token.kind not in (*_UNKNOWN_STYLE_KINDS, Kind.MISSPELLED_SCRIPT)
            if not is_known and (token.value in SCRIPTS or self._has_script(token.value, script)):
                raise CalliError(
                    translate(
                        "The prompt has {name!r}, which is no known name. Did you mean {suggestion}?",
                        name=token.text,
                        suggestion=token.value,
                    )
                )
            raise CalliError(
                translate(
                    "This model has no style {name}. Train a LoRA of it, or choose a style such as {styles}.",
                    name=f"{token.text} ({token.value})" if is_known and token.text != token.value else token.text,
                    styles=self._suggest_styles(token.text, script),
                )
            )
        requested_names = {script, *(token.value for token in mentions)}
        for token in tokens:
            is_excluded = token.is_negated and token.priority is Priority.PRIMARY and token.degree == 1
            if is_excluded and token.kind not in _UNKNOWN_STYLE_KINDS and token.value in requested_names:
                raise create_contradiction_error(token.value)
        for (first,), (second,) in find_matches("(<name>)<inert|SCRIPT|STOP|SPACE>*<OR><bridge>*(?=(<name>))", tokens):
            if first in mentions and second in mentions and first.value != second.value:
                raise CalliError(
                    translate(
                        "The prompt offers {first} or {second}. Choose one, or join them with 'and' for a blend.",
                        first=first.value,
                        second=second.value,
                    )
                )

    def _has_script(self, style: str, script: str | None) -> bool:
        """Whether `style` is available and was trained in `script`, where None stands for any script."""
        scripts = self._scripts_by_name.get(style, ())
        return script in scripts if script else bool(scripts)

    def _get_default_script(self, weights: Mapping[str, float], excluded: set[str]) -> str:
        """Return the usual script of the style with the largest weight, or 楷书 if there is no style."""
        scripts = self._scripts_by_name[max(weights, key=weights.__getitem__)] if weights else ["楷书"]
        for script in scripts:
            if script not in excluded:
                return script
        raise CalliError(
            translate("The prompt rules out {script}, but names no other script. Name one.", script=scripts[0])
        )

    def _suggest_styles(self, text: str, script: str | None) -> str:
        """List the available styles of `script` whose names are most similar to `text`."""
        key = get_name_key(text)

        def measure_similarity(style: str) -> float:
            aliases = (style, *STYLE_ALIASES.get(style, ()))
            return max(difflib.SequenceMatcher(None, key, get_name_key(alias)).ratio() for alias in aliases)

        styles = [style for style in self.styles if self._has_script(style, script)] or list(self.styles)
        return ", ".join(sorted(styles, key=measure_similarity, reverse=True)[:_SUGGESTION_COUNT])


def _list_ignored_phrases(tokens: list[Token], prompt: str) -> tuple[str, ...]:
    runs = [
        list(run) for is_ignored, run in groupby(tokens, lambda token: token.kind in _NO_EFFECT_KINDS) if is_ignored
    ]
    return tuple(dict.fromkeys(" ".join(prompt[run[0].start : run[-1].stop].split()) for run in runs))
