"""What the ranked likelihoods share: calling a kernel, and explaining a failure."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from rankstudy.data import Floats, Rankings
from rankstudy.models.compiling import kernel
from rankstudy.models.lanes import WIDTH
from rankstudy.models.likelihood import Evaluation, Likelihood
from rankstudy.models.ranked.block import Answers
from rankstudy.models.ranked.chain import Totals
from rankstudy.models.ranked.design import Design
from rankstudy.models.ranked.packing import by_person
from rankstudy.models.ranked.separation import explain_unbeaten


class KernelLikelihood(Likelihood):
    """θ starts with the design's coefficients."""

    data: Rankings
    design: Design
    answers: Answers
    kernel_size: int  # how many parameters the kernel differentiates

    @abstractmethod
    def fill(self, theta: Floats, totals: Totals) -> None:
        """Run the kernel."""

    def empty_totals(self, derivatives: int, scores: bool = False) -> Totals:
        """With room for derivatives up to that order."""
        blocks = len(self.answers.members)
        first, second = self.kernel_size * (derivatives > 0), self.kernel_size * (derivatives > 1)
        return Totals(
            np.empty((blocks, WIDTH)),
            np.zeros((first, WIDTH)),
            np.zeros((second, second, WIDTH)),
            np.empty((blocks * scores, first, WIDTH)),
        )

    def totals(self, theta: Floats, derivatives: int, scores: bool = False) -> Totals:
        totals = self.empty_totals(derivatives, scores)
        self.fill(theta, totals)
        return totals

    def evaluate(self, theta: Floats) -> Evaluation:
        loglik, gradient, hessian, _ = self.totals(theta, derivatives=2)
        return Evaluation(*_sum_over_people(loglik, self.answers.weights, gradient, hessian))

    def gradient(self, theta: Floats) -> Floats:
        return self.totals(theta, derivatives=1).gradient.sum(axis=1)

    def log_probabilities(self, theta: Floats) -> Floats:
        return by_person(self.totals(theta, derivatives=0).loglik, self.answers)

    def scores(self, theta: Floats) -> Floats:
        return by_person(self.totals(theta, derivatives=1, scores=True).scores, self.answers)

    def explain_flatness(self, names: Sequence[str]) -> str | None:
        if any(name.startswith("intercept[") for name in names):
            return explain_unbeaten(self.data, self.depth)
        return None


@kernel
def _sum_over_people(
    loglik: Floats, weights: Floats, gradient: Floats, upper: Floats
) -> tuple[float, Floats, Floats]:
    value, slopes, hessian = 0.0, np.zeros(len(upper)), np.zeros((len(upper), len(upper)))
    for lane in range(WIDTH):
        own = 0.0  # partial sums keep the rounding error of a large sample small
        for block in range(len(weights)):
            own += loglik[block, lane] * weights[block, lane]
        value += own
    for i in range(len(upper)):
        for lane in range(WIDTH):
            slopes[i] += gradient[i, lane]
        for j in range(i, len(upper)):
            total = 0.0
            for lane in range(WIDTH):
                total += upper[i, j, lane]
            hessian[i, j] = hessian[j, i] = total
    return value, slopes, hessian
