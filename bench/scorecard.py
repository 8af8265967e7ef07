"""Figures against their bounds. Each is printed at the end, met or not."""


class Scorecard:
    def __init__(self) -> None:
        self.subject = ""
        self.lines: list[str] = []

    def at_least(self, what: str, figure: float, bound: float) -> bool:
        return self._enter(what, figure, f">= {bound:g}", figure >= bound)

    def at_most(self, what: str, figure: float, bound: float) -> bool:
        return self._enter(what, figure, f"<= {bound:g}", figure <= bound)

    def _enter(self, what: str, figure: float, bound: str, is_met: bool) -> bool:
        self.lines.append(
            f"{self.subject:48} {what:28} {figure:7.2f}  {bound:8} {'' if is_met else 'missed'}"
        )
        return is_met
