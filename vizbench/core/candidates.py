"""The possible answers that a sentence names: numbers, in digits or English words, or classes."""

import re
from collections.abc import Iterator
from functools import cache

from vizbench.core.labels import Label, Labels

UNITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
UNITS += ["eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"]
UNITS += ["eighteen", "nineteen"]
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
WORDS = {word: value for value, word in enumerate(UNITS)}
WORDS |= {word: 10 * value for value, word in enumerate(TENS, start=2)}
DIGIT = "|".join(UNITS[1:10])
BELOW_100 = rf"(?:(?:{'|'.join(TENS)})(?:[ -](?:{DIGIT}))?|{'|'.join(UNITS)})\b"
BELOW_1000 = rf"(?:(?:{BELOW_100}|a) hundred\b(?: (?:and )?{BELOW_100})?|{BELOW_100})"
IN_WORDS = rf"(?:(?:{BELOW_1000}|a) thousand\b(?: (?:and )?{BELOW_1000})?|{BELOW_1000})"
NUMBER = re.compile(
    rf"""(?<![\w.])(?<![a-z]-)
    (?:(?P<sign>(?<![%)])-|minus\ |negative\ ))?
    (?:(?P<grouped>[1-9]\d{{0,2}}(?:,\d{{3}})+(?:\.\d+)?)
      |(?P<digits>\d+(?:\.\d+|,\d\d?(?=\ ?%))?(?:e[-+]?\d+)?|\.\d+)
      |(?P<words>(?-x:{IN_WORDS}))(?P<decimals>\ point(?:\ (?:zero|{DIGIT})\b)+)?)
    (?!\w|\.\d)(?P<percent>\ ?%|\ per\ ?cent\b)?""",
    re.IGNORECASE | re.VERBOSE,
)
DENIED = re.compile(
    r"(\b(not|never|than|over|under|above|below|within|at (least|most)|up to)|n't|[<>≤≥])"
    r"( (be|have|exactly|an?|the|that of the))* ?$",
    re.IGNORECASE,
)
"""Before a candidate: it is ruled out, or only a bound."""
NAMING = re.compile(r"\b(node|row|column|step|figure|error|code|status|http) #?$", re.IGNORECASE)
"""Before a number: it names a thing, and counts nothing."""
POINTING = re.compile(r"\b(the|these|those|this|that|which|each|any|no|\w{3,}(er|est)) $", re.I)
"""Before a number word: "the two nodes", "the smaller one"."""
NO_COUNT = re.compile(
    r"-[a-z]| (sure|certain|confiden|another\b)|\+(?! ?\d)| or (more|fewer|less)\b", re.IGNORECASE
)
"""After a number: "4-cliques", "90% sure", "50+"."""
SCALED = re.compile(r" (hundred|thousand|million|dozen|and a half|thirds?|quarters?|half)\b", re.I)
TO_PERCENTAGE = re.compile(r"( ?[-,/] ?| (to|or|and) )[\w.-]{1,20} ?(%|per ?cent)", re.IGNORECASE)
"""After a number: the 40 of "40 to 50%" is a percentage too."""
ASKED_FOR = re.compile(r"\b(?:(?P<whether>is there an?|are there any)|how many) (\w+?)s?\b", re.I)
THERE_IS = r"(?:there(?: is|'s| are) ?|(?=no ))(?P<no>no|not an?|n't an?)?(?:an?)?(?: direct)? "
OPPOSITES = [
    ("more", "fewer|less"),
    ("larger|bigger|greater|higher|taller|longer", "smaller|lower|shorter"),
]
AS_ORDINARY_WORD = {
    "no": re.compile(r" (?!(or|and|because|since|there|they|it|the)\b)\w", re.IGNORECASE),
    "a": re.compile(r" (?!(or|and|is|has|was|because|since|seems|looks|appears)\b)[a-z]"),
    "first": re.compile(r", (I|let|we)\b"),
    "i": re.compile(r"'| (?!(or|and|is|has|because|since)\b)[a-z]"),
}
"""What follows a class's name where it is none: "no idea", "A bar is", "First, let us"."""


def candidates_in(sentence: str, labels: Labels, question: str) -> set[Label]:
    is_nominal = labels.kind == "nominal"
    named = _classes(sentence, labels, question) if is_nominal else _numbers(sentence, labels)
    return set(named) or set(_existence(sentence, labels, question))


def is_bare(sentence: str, labels: Labels) -> bool:
    """Whether it is a candidate and nothing else."""
    pattern = _class_pattern(labels) if labels.kind == "nominal" else NUMBER
    return bool(pattern.fullmatch(sentence.strip(" .!\"'()~≈")))


def restates(sentence: str, question: str) -> bool:
    """As "There are 37 nodes." does for "How many nodes ...?", and "The top has 9 nodes." not."""
    asked = ASKED_FOR.search(question)
    opening = r"(there (are|is)|I count|the (graph|picture|image|chart) (has|shows|contains))"
    ending = r"( in the (graph|picture|image|chart))?\W*"
    return bool(
        asked and re.fullmatch(rf"{opening} [\w ,-]+ {asked[2]}s?{ending}", sentence, re.IGNORECASE)
    )


def _numbers(sentence: str, labels: Labels) -> list[float]:
    plain: list[float] = []
    percentages: list[float] = []
    for found in NUMBER.finditer(sentence):
        before, after = sentence[max(found.start() - 30, 0) : found.start()], found.end()
        if DENIED.search(before) or NAMING.search(before) or NO_COUNT.match(sentence, after):
            continue
        is_pronoun = found["words"] and sentence.startswith(" of ", after) and not found["percent"]
        if is_pronoun or (found["words"] and POINTING.search(before)):
            continue
        if not SCALED.match(sentence, after):
            is_percentage = found["percent"] or TO_PERCENTAGE.match(sentence, after)
            (percentages if is_percentage else plain).append(_value(found))
    if labels.kind == "real" and max(abs(float(end)) for end in labels.values) <= 1:
        percentages = [round(value / 100, 12) for value in percentages]
    return percentages if percentages and labels.percent else plain + percentages


def _value(found: re.Match[str]) -> float:
    if found["words"]:
        decimals = "".join(str(WORDS[w]) for w in (found["decimals"] or "").lower().split()[1:])
        written = f"{_spelled(found['words'])}.{decimals}"
    else:
        written = (found["grouped"] or "").replace(",", "") or found["digits"].replace(",", ".")
    return -float(written) if found["sign"] else float(written)


def _spelled(words: str) -> int:
    thousands, rest = 0, 0
    for word in re.findall(r"\w+", words.casefold()):
        if word == "thousand":
            thousands, rest = 1000 * (rest or 1), 0
        elif word == "hundred":
            rest = 100 * (rest or 1)
        else:
            rest += WORDS.get(word, 0)
    return thousands + rest


@cache
def _class_pattern(labels: Labels) -> re.Pattern[str]:
    """A group for each class, the longest first, so that "very high" is not also "high"."""
    names = sorted(enumerate(map(str, labels.values)), key=lambda pair: -len(pair[1]))
    spelled = [(at, re.escape(name).replace("_", "[_ ]")) for at, name in names if name]
    either = "|".join(f"(?P<c{at}>{name})" for at, name in spelled)
    return re.compile(rf"(?<![\w-])(?<!\w['.])(?:{either})(?!\w|[-.]\w)", re.IGNORECASE)


def _classes(sentence: str, labels: Labels, question: str) -> Iterator[str]:
    for found in _class_pattern(labels).finditer(sentence):
        name = str(labels.values[int(str(found.lastgroup)[1:])])
        ordinary = AS_ORDINARY_WORD.get(name.lower())
        if ordinary and ordinary.match(sentence, found.end()):
            continue
        before = sentence[max(found.start() - 30, 0) : found.start()]
        said_of_it = re.split(r"[,;]| and | but | because ", sentence[found.end() :][:80])[0]
        is_verdict = name.lower() in ("yes", "no", "true", "false")
        if not DENIED.search(before) and (is_verdict or not _turns_round(said_of_it, question)):
            yield name


def _turns_round(clause: str, question: str) -> bool:
    """As "has fewer edges" and "is not larger" do."""

    def has(words: str, text: str) -> bool:
        return bool(re.search(rf"\b({words})\b", text, re.IGNORECASE))

    return has(r"not|\w+n't", clause) or any(
        has(asked, question) and has(said, clause) and not has(said, question)
        for pair in OPPOSITES
        for asked, said in (pair, pair[::-1])
    )


def _existence(sentence: str, labels: Labels, question: str) -> Iterator[Label]:
    """Saying "There is no edge" answers both "Is there an edge?" and "How many edges?"."""
    asked = ASKED_FOR.search(question)
    said = asked and re.match(rf"{THERE_IS}{asked[2]}s?\b", sentence.strip(), re.IGNORECASE)
    if not (asked and said):
        return
    if asked["whether"]:
        wanted = "no" if said["no"] else "yes"
        yield from (name for name in labels.values if str(name).lower() == wanted)
    elif said["no"] and labels.kind == "whole":
        yield 0.0
