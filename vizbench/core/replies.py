"""The one answer that a reply in words gives. Where it leaves several open, there is none."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial

from vizbench.core.candidates import candidates_in, is_bare, restates
from vizbench.core.labels import Label, Labels

THOUGHT = "(?:think|thinking|reasoning)"
REWRITES = [
    (rf"(?s)\A.*</{THOUGHT}>|<{THOUGHT}>.*", ""),
    (r"<answer>\s*|\\boxed\{", " final answer: "),
    (r"</answer>", ". "),
    (r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", r"\1/\2"),
    (r"\\(times|cdot)", "×"),
    (r"\\approx", "≈"),
    (r"\\text\w*|[\\${}`]|</?\w+>|\r", ""),
    (r"[ \t]+", " "),
    (r"(?m)^ ?(#+|[-*+•]) ", ""),
    # The working of a sum is no candidate, and its result is.
    (r"[\d(][\d. ()%]{0,20}[-+*/×÷x][-+*/×÷x\d. ()%]{0,80}[=≈]", " "),
    (r"(?<=\d)–(?=\d)", " to "),
    (r"[−–]", "-"),
    (r"’", "'"),
]
LIST_NUMBER = re.compile(r"(?m)^ ?(?:\*\*)?(\d\d?)[.)] (?=\S)")
INABILITY = re.compile(r"\b(cannot|can't|unable)\b((?!\bbut\b|[.;!] )[^\n])*", re.IGNORECASE)
BOLD = re.compile(r"(\*\*|__)([^*_\n]{1,80})\1")
EMPHASIS = re.compile(r"\*+|(?<!\w)_+|_+(?!\w)")
SENTENCE_END = re.compile(r"(?<=[.!?]) +|\s*\n\s*")
ANSWER = re.compile(r"\b(final )?answer\"?(?: is| would be| ?[:=]|(?=\n))[:\s]*", re.IGNORECASE)
REASON = re.compile(r"\b(?:because|since)\b|, \"\w+\":", re.IGNORECASE)
ASIDE = re.compile(rf"{REASON.pattern}| \(| as |, (?:with|which|where) ", re.IGNORECASE)
CORRECTION = re.compile(r"\b(?:wait|actually|correction)\b", re.IGNORECASE)
CONCLUSION = re.compile(
    r"(?:^|[,;:] )(?:and )?(?:so|therefore|thus|hence|overall|altogether|in (?:total|conclusion)"
    r"|total|(?:that|this|which) (?:makes|gives))\b|\b(?:a total of|the total)\b",
    re.IGNORECASE,
)
IN_TOTAL = re.compile(r"\b(in total|in all|altogether|overall)\W*$", re.IGNORECASE)
HEDGE = re.compile(r"\b(or|maybe|perhaps|possibly|could|might|wait|actually)\b", re.IGNORECASE)
Finder = Callable[[str], set[Label]]


def answer_in_reply(reply: str, labels: Labels, question: str = "") -> Label | None:
    """What is declared to be the answer; else the only candidate; else the one that stands out.

    >>> answer_in_reply("20 on the left and 17 on the right, so **37**.", Labels.of(range(99)))
    37.0
    """
    marked_up = _tidied(reply)
    text = EMPHASIS.sub("", marked_up)
    find: Finder = partial(candidates_in, labels=labels, question=question)
    sentences = [sentence for sentence in SENTENCE_END.split(text) if find(sentence)]
    if not sentences:
        return None
    declared = _declared(text, find)
    found = declared or _in_all(sentences, find)
    if len(found) > 1 and not declared:
        found = _standing_out(sentences, marked_up, labels, question)
    if len(found) != 1:
        return None
    hedge = HEDGE.search(sentences[-1])
    return None if hedge and find(sentences[-1][hedge.start() :]) - found else found.pop()


def _tidied(reply: str) -> str:
    text = unicodedata.normalize("NFKC", reply)
    for pattern, replacement in REWRITES:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    if LIST_NUMBER.findall(text)[:2] == ["1", "2"]:
        text = LIST_NUMBER.sub("", text)
    return INABILITY.sub("", text).strip()


def _in_all(pieces: list[str], find: Finder) -> set[Label]:
    return {candidate for piece in pieces for candidate in find(piece)}


def _declared(text: str, find: Finder) -> set[Label]:
    """What follows "answer is". A final answer outranks others, and so does a correction."""
    for part in (CORRECTION.split(text)[-1], text):
        by_finality: dict[bool, set[Label]] = {True: set(), False: set()}
        for marker in ANSWER.finditer(part):
            clause = SENTENCE_END.split(part[marker.end() : marker.end() + 300], maxsplit=1)[0]
            by_finality[bool(marker[1])] |= find(ASIDE.split(clause)[0])
        if found := by_finality[True] or by_finality[False]:
            return found
    return set()


def _standing_out(
    sentences: list[str], marked_up: str, labels: Labels, question: str
) -> set[Label]:
    """By opening or closing the reply on its own, by concluding it, or by bold type."""
    find = partial(candidates_in, labels=labels, question=question)
    bare = [sentence for sentence in sentences if is_bare(sentence, labels)]
    found = _in_all(bare, find) if sentences[0] in bare or sentences[-1] in bare else set()
    *before, conclusion = CONCLUSION.split(sentences[-1])
    if before:
        found |= find(REASON.split(conclusion)[0])
    elif IN_TOTAL.search(sentences[-1]) or restates(sentences[-1], question):
        alike = [one for one in sentences if IN_TOTAL.search(one) or restates(one, question)]
        found |= _in_all(alike, find)
    if not found and len(sentences) == 1 and REASON.search(sentences[0]):
        found = find(REASON.split(sentences[0])[0])
    return found or _in_all([text for _, text in BOLD.findall(marked_up)], find)
