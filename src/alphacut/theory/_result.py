"""What a bound returns, and the checks on its arguments."""

import math
from dataclasses import dataclass

from alphacut._errors import InputError


@dataclass(frozen=True)
class Bound:
    """The value of a bound, with what stands against using it.

    Attributes
    ----------
    value : float
        Also given by ``float(bound)``. Infinite where the formula has no value.
    quantity : str
        What it bounds.
    vacuous : bool
        Whether it says nothing: a risk of 1 or more, or an infinite sample.
    failed_condition : str
        A condition of the theorem that the arguments break, or "".
    assumes : str
        Conditions that the arguments cannot show, or "".
    """

    value: float
    quantity: str
    vacuous: bool
    failed_condition: str = ""
    assumes: str = ""

    @classmethod
    def on_risk(
        cls, value: float, quantity: str, failed: str = "", assumes: str = ""
    ) -> "Bound":
        """Wrap a bound on a quantity that is at most 1 anyway.

        Parameters
        ----------
        value : float
        quantity : str
            What is bounded.
        failed : sequence of str
            The conditions that do not hold.
        assumes : sequence of str
            The conditions that cannot be checked.

        Returns
        -------
        Bound
        """
        return cls(float(value), quantity, bool(value >= 1), failed, assumes)

    @classmethod
    def on_rows(cls, value: float, failed: str = "", assumes: str = "") -> "Bound":
        """Wrap a sufficient sample size.

        Parameters
        ----------
        value : float
        failed : sequence of str
            The conditions that do not hold.
        assumes : sequence of str
            The conditions that cannot be checked.

        Returns
        -------
        Bound
        """
        return cls(float(value), "rows needed", math.isinf(value), failed, assumes)

    @property
    def is_informative(self) -> bool:
        """Whether it is neither vacuous nor outside its conditions."""
        return not (self.vacuous or self.failed_condition)

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        remarks = [
            "vacuous" if self.vacuous else "",
            self.failed_condition and f"does not apply: {self.failed_condition}",
            self.assumes and f"assumes {self.assumes}",
        ]
        said = "; ".join(filter(None, remarks))
        return f"{self.quantity} <= {self.value:,.6g}" + (said and f" ({said})")


def check_ranges(**arguments: float) -> None:
    """Refuse an argument outside the range that its name implies."""
    for name, value in arguments.items():
        if name in ("epsilon", "delta"):
            valid, wanted = 0 < value < 1, "strictly between 0 and 1"
        elif name in ("theta", "ambiguity", "bayes_risk"):
            valid, wanted = 0 <= value <= 1, "from 0 to 1"
        elif name in ("constant", "min_density"):
            valid, wanted = 0 < value < math.inf, "above 0"
        elif name == "dimension":
            valid, wanted = value >= 1, "at least 1, or infinite"
        elif name.startswith("n_"):
            valid, wanted = 1 <= value < math.inf, "at least 1"
        else:
            valid, wanted = 0 <= value < math.inf, "at least 0"
        if not valid:
            raise InputError(f"{name} is {value}; it must be {wanted}.")
