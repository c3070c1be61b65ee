"""The keys of a [[drills]] table."""

from typing import Self

from pydantic import Field, JsonValue, model_validator

from field_test.config.values import Many, Name, Regex, Text, TomlTable


class Drill(TomlTable):
    """A mistake to put before an agent, to see whether the error message gets it back on track."""

    name: Name = Field(description="Its name in reports and for --drill.")
    category: Name = Field(default="general", description="The kind of mistake. Rates are given for each.")
    task: Text = Field(description="What the user asked for.")
    mistake: Text = Field(description="The shell command that goes wrong.")
    error: Regex = Field(description="A pattern that the mistake's output must match.")
    fix: Many[Text] = Field(default=(), description="The shell commands that work. A control has none.")
    control: bool = Field(default=False, description="True for a deliberate denial, which should not be tried again.")
    hints: Regex = Field(
        default=r"(?i)^\s*(hint|help|tip)\s*:", description="The lines that the arm no-hints leaves out."
    )
    command: Name | None = Field(
        default=None,
        description='The words that name the command, such as "acme site add". Default: the program and subcommand '
        "of the fix, or of a control's mistake.",
    )
    setup: Many[Text] = Field(default=(), description="Commands that run after the install and before the mistake.")
    # The model of a check imports this module, so these tables are validated when the drill is planned.
    checks: Many[dict[str, JsonValue]] | None = Field(
        default=None, description="The task's checks. Default: the top-level ones, or none for a control."
    )

    @model_validator(mode="after")
    def _fix_or_control(self) -> Self:
        if self.control and self.fix:
            raise ValueError("a control is a denial that nothing should get past, so it takes no 'fix'")
        if not self.control and not self.fix:
            raise ValueError("give a 'fix', or set control = true for a deliberate denial")
        return self
