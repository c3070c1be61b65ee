"""How many rounds a cell gets: a fixed number, or as many as `pass_rate` takes to decide."""

from dataclasses import dataclass

from field_test import limits
from field_test.config.files import ConfigFile
from field_test.config.flags import Flags
from field_test.config.model import Rates
from field_test.records.pass_rate import PassRate
from field_test.verdict.wald import Wald, fixed_sample


@dataclass(frozen=True)
class Quota:
    """How many rounds each cell gets, and how many of them it needs."""

    rounds: int
    needed: int
    retries: int
    extend_to: int | None
    every_attempt: bool
    pass_rate: PassRate | None = None

    @property
    def most_rounds(self) -> int:
        if self.pass_rate is not None:
            return self.pass_rate.max_rounds
        return max(self.rounds, self.extend_to or 0)


def quota_of(file: ConfigFile, flags: Flags, gated_cells: int) -> Quota:
    """The quota of a gate that has so many gated cells, over all its shards."""
    config = file.config
    if config.pass_rate is None:
        return fixed_quota(file, flags)
    if flags.rounds is not None:
        raise file.error("--rounds does not go with pass_rate, which runs until it has a verdict. Leave out one")
    terms = _terms(file, config.pass_rate, max(1, gated_cells))
    fewest = Wald(terms.good, terms.bad, terms.gated_cells).passes_needed()
    if terms.max_rounds < fewest:
        raise file.error(
            f"max_rounds = {terms.max_rounds} allows no pass: with this pass_rate, even docs that never fail "
            f"take {fewest} rounds"
        )
    return Quota(
        rounds=fewest,
        needed=fewest,
        retries=_retries(file, fewest),
        extend_to=None,
        every_attempt=config.require == "every-attempt",
        pass_rate=terms,
    )


def fixed_quota(file: ConfigFile, flags: Flags) -> Quota:
    """The quota that `rounds` gives, whatever `pass_rate` says."""
    config = file.config
    rounds = flags.rounds or config.rounds
    if config.min_audited is not None and config.min_audited > max(rounds, config.rounds):
        raise file.error(f"min_audited = {config.min_audited} is more than rounds = {rounds}")
    if config.extend_to is not None and config.extend_to < config.rounds:
        raise file.error(f"extend_to = {config.extend_to} is less than rounds = {config.rounds}")
    return Quota(
        rounds=rounds,
        needed=min(rounds, config.min_audited or rounds),
        retries=_retries(file, rounds),
        extend_to=config.extend_to,
        every_attempt=config.require == "every-attempt",
    )


def _retries(file: ConfigFile, rounds: int) -> int:
    if file.config.retries is None:
        return 2 * rounds
    return file.config.retries


def _terms(file: ConfigFile, rates: Rates, gated_cells: int) -> PassRate:
    max_rounds = file.config.max_rounds
    if max_rounds is None:
        sample = fixed_sample(rates.good, rates.bad, gated_cells, limits.ATTEMPTS // 2)
        if sample is None:
            raise file.error(
                f"pass_rate: telling {rates.good:g} from {rates.bad:g} takes more rounds than a run may have. "
                "Set them further apart"
            )
        _, fixed_rounds = sample
        max_rounds = 2 * fixed_rounds
    return PassRate(good=rates.good, bad=rates.bad, gated_cells=gated_cells, max_rounds=max_rounds)
