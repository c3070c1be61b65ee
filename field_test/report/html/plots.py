"""Where the marks of a plot go, in percent of its width and height, so that it fits any screen."""

from dataclasses import dataclass

from field_test.records.pass_rate import Course, CourseRound

_LEAST_ROUNDS = 8  # so that a short course is not stretched over the whole width


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    step: CourseRound | None = None


@dataclass(frozen=True)
class CoursePlot:
    """A cell's balance after each round, between the two lines."""

    pass_y: float
    fail_y: float
    points: list[Point]  # the start, and then each round
    rounds: int  # at the right edge


def course_plot(course: Course) -> CoursePlot:
    balances = [course.pass_line, course.fail_line, *(step.balance for step in course.steps)]
    top, bottom = max(balances), min(balances)
    rounds = max([_LEAST_ROUNDS, *(step.round for step in course.steps)])

    def height(balance: float) -> float:
        return round(100 * (top - balance) / (top - bottom), 1)

    points = [Point(round(100 * step.round / rounds, 1), height(step.balance), step) for step in course.steps]
    return CoursePlot(height(course.pass_line), height(course.fail_line), [Point(0, height(0)), *points], rounds)
