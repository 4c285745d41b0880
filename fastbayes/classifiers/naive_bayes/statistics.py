"""Everything that a naive Bayes model keeps of its training rows."""

from dataclasses import dataclass
from typing import Self

from ...base.mergeable import Statistics
from ...base.model_files import Content, require
from ...base.summary_contents import summary_from
from .calibrating import GREATEST_TEMPERATURE, LEAST_TEMPERATURE


@dataclass(frozen=True)
class NaiveBayesStatistics(Statistics):
    temperature: float = 1.0
    is_format_1: bool = (
        False  # it keeps its answers, with small weights and outliers as they were, until it learns more
    )

    def plus(self, other: Self) -> Self:
        return type(self)(self.summary.plus(other.summary), self.temperature)

    def to_content(self) -> Content:
        return super().to_content() | {"temperature": self.temperature, "is_format_1": self.is_format_1}

    @classmethod
    def from_content(cls, content: Content) -> Self:
        temperature = float(content["temperature"])
        require(LEAST_TEMPERATURE <= temperature <= GREATEST_TEMPERATURE, "the temperature")
        return cls(summary_from(content["summary"]), temperature, bool(content["is_format_1"]))
