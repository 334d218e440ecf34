"""From the tests' numbers to a verdict in plain words."""

from dataclasses import dataclass
from math import nan
from typing import Literal

from rankstudy.analysis.bootstrap import LEVEL
from rankstudy.data import People

Kind = Literal["ability", "taste"]
Verdict = Literal["neither", "ability", "taste", "both"]

ENOUGH_POWER = 0.8
MEANINGS: dict[Kind, str] = {
    "ability": "how many alternatives they can rank",
    "taste": "their tastes",
}


@dataclass(frozen=True)
class RatioTest:
    """A test of one kind of heterogeneity. The models are named by their labels."""

    kind: Kind
    null: str
    alternative: str
    statistic: float
    p_value: float
    p_value_mcse: float
    p_value_range: tuple[float, float]  # whatever the failed samples would have given
    samples: int
    failed: int
    unidentified: int
    power: float = nan  # estimated only where the test finds nothing
    power_mcse: float = nan
    power_against: str = ""

    @property
    def rejects(self) -> bool:
        return self.p_value <= LEVEL


def verdict_of(tests: list[RatioTest]) -> Verdict:
    found = [test.kind for test in tests if test.rejects]
    return "both" if len(found) == 2 else found[0] if found else "neither"


def headline(verdict: Verdict | None, tested: tuple[Kind, ...]) -> str:
    """The verdict, claiming no more than was tested."""
    if verdict is None or "taste" in tested:
        return f"Verdict: {verdict or 'none'}."
    if verdict == "ability":
        return "Verdict: ability, unless it is taste, which was not tested."
    return "Verdict: no differences in ability were found; taste was not tested."


def in_words(tests: list[RatioTest]) -> str:
    allowing = {"ability": "tastes", "taste": "ability"} if len(tests) == 2 else {}
    sentences = []
    for test in sorted(tests, key=lambda test: not test.rejects):
        opening = "People differ" if test.rejects else "There is no evidence that people differ"
        given = f", allowing for differences in {allowing[test.kind]}" if allowing else ""
        sentences.append(f"{opening} in {MEANINGS[test.kind]}{given} (p = {test.p_value:.3g}).")
    return " ".join(sentences)


def cautions_about(test: RatioTest) -> list[str]:
    cautions = []
    if test.power < ENOUGH_POWER:
        cautions.append(
            f"This sample has little power to show differences in {test.kind}. If "
            f"{test.power_against}, the test would find it about {test.power:.0%} of the time, "
            "so finding nothing is weak evidence that there is nothing."
        )
    if abs(test.p_value - LEVEL) < 2 * test.p_value_mcse:
        cautions.append(
            f"{test.samples} samples cannot place the {test.kind} test's p-value clearly on one "
            f"side of {LEVEL}: it is within two Monte Carlo errors. Raise --samples."
        )
    if test.failed:
        low, high = test.p_value_range
        cautions.append(
            f"Fits failed in {test.failed} of the {test.kind} test's {test.samples} samples. "
            f"With them, its p-value would lie between {low:.3f} and {high:.3f}."
        )
    return cautions


def assumptions_about(people: People) -> list[str]:
    cautions = []
    if people.clusters is not None:
        cautions.append(
            "The bootstrap draws each person's answers independently. If people in a cluster "
            "answer alike, its p-values are too small. The Hausman contrasts allow for clusters."
        )
    if people.sampled:
        cautions.append(
            "The bootstrap keeps each person's sampling weight. That assumes that, given the "
            "terms, the weights say nothing about how people answer."
        )
    return cautions
