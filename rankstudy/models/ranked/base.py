"""What the ranked likelihoods share: calling a kernel, and explaining a failure."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from rankstudy.data import Floats, Rankings
from rankstudy.models.lanes import WIDTH
from rankstudy.models.likelihood import Evaluation, Likelihood
from rankstudy.models.ranked.block import Answers
from rankstudy.models.ranked.chain import Totals
from rankstudy.models.ranked.design import Design
from rankstudy.models.ranked.packing import by_person
from rankstudy.models.ranked.separation import explain_unbeaten

_ONES = np.ones(WIDTH)


class KernelLikelihood(Likelihood):
    """θ starts with the design's coefficients."""

    data: Rankings
    design: Design
    answers: Answers
    kernel_size: int  # how many parameters the kernel differentiates

    @abstractmethod
    def fill(self, theta: Floats, totals: Totals) -> None:
        """Run the kernel."""

    def totals(self, theta: Floats, derivatives: bool, scores: bool = False) -> Totals:
        blocks, size = len(self.answers.members), self.kernel_size * derivatives
        totals = Totals(
            np.empty((blocks, WIDTH)),
            np.zeros((size, WIDTH)),
            np.zeros((size, size, WIDTH)),
            np.empty((blocks * scores, size, WIDTH)),
        )
        self.fill(theta, totals)
        return totals

    def evaluate(self, theta: Floats) -> Evaluation:
        totals = self.totals(theta, derivatives=True)
        upper = totals.hessian.reshape(-1, WIDTH).dot(_ONES).reshape(self.kernel_size, -1)
        hessian = np.where(upper, upper, upper.T)
        value = float(np.vdot(totals.loglik, self.answers.weights))
        return Evaluation(value, totals.gradient.dot(_ONES), hessian)

    def log_probabilities(self, theta: Floats) -> Floats:
        return by_person(self.totals(theta, derivatives=False).loglik, self.answers)

    def scores(self, theta: Floats) -> Floats:
        return by_person(self.totals(theta, derivatives=True, scores=True).scores, self.answers)

    def explain_flatness(self, names: Sequence[str]) -> str | None:
        if any(name.startswith("intercept[") for name in names):
            return explain_unbeaten(self.data, self.depth)
        return None
