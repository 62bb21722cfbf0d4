"""Builds the candidates that suit, runs the program with each, and then with the finalists."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from ..errors import ArchgenError
from ..model.tuning import Choice, describe, values_of
from ..progress import reported
from ..tunings.candidates import MAX_KERNELS
from ..tunings.table import Keys
from .building import Builder
from .fitting import Worth, contenders
from .program import Outcome, run_program
from .survey import WHY_UNTIMED, Survey, require_sound, untimed_calls
from .timings import Values, listed

ROUNDS = 3  # more runs for each finalist
_SPARE_FINALISTS = 4
_WORTH_A_SECOND_LOOK = Worth(overall=0.001, somewhere=0.05)


class Measurement:
    """Fills the survey's timings, which keep what was measured if it is interrupted."""

    def __init__(self, survey: Survey, command: Sequence[str], tell: Callable[[str], None]) -> None:
        self.timings, self.calls, self.timeout = survey
        self.tuning = self.built = self.timings.tuning
        self.command, self.tell = command, tell
        self.hand_written_failed = False
        self._numbers: dict[Values, list[int]] = {}  # of each candidate's kernels in the build
        self._passed: dict[Values, None] = {}

    def run(self, builder: Builder, candidates: Sequence[Choice], most_kernels: int) -> None:
        self.built = builder.build_what_compiles(self._suiting(candidates), self._stops_the_build)
        by_hand = set(map(values_of, self.tuning.hand_written))
        # The hand-written ones go first, so that even a short run has something to compare with.
        for choice in sorted(self.built.choices, key=lambda x: values_of(x) not in by_hand):
            if choice.is_candidate:
                self._numbers.setdefault(values_of(choice), []).append(choice.number)
        self._run_each()
        self._run_finalists(most_kernels)

    def _suiting(self, candidates: Sequence[Choice]) -> list[Choice]:
        """Each candidate, once for each combination of keys where it can take one of the calls."""
        found = list(islice(self._each_suiting(candidates), MAX_KERNELS + 1))
        if len(found) > MAX_KERNELS:
            raise ArchgenError(
                f"the candidates and keys come to more than {MAX_KERNELS:,} kernels; narrow the "
                f"search, or let the program dispatch on fewer keys",
                self.tuning.place,
            )
        return found

    def _each_suiting(self, candidates: Sequence[Choice]) -> Iterator[Choice]:
        for keys in self._keys():
            calls = [call for call in self.calls or [] if call.keys == keys]
            fixed = {name: (value,) for name, value in zip(self.tuning.keys, keys, strict=True)}
            for candidate in candidates:
                option = self.timings.option(candidate, keys)
                if option and (self.calls is None or any(map(option.takes, calls))):
                    yield candidate.only_on(self.timings.gpu)._replace(
                        keys=fixed, is_candidate=True
                    )

    def _keys(self) -> list[Keys]:
        """The combinations of keys that the program uses, or may use."""
        if self.calls is not None:
            return sorted({call.keys for call in self.calls})
        table, names = self.timings.table, list(self.tuning.keys)
        cases = (islice(table.cases(x, names), MAX_KERNELS + 1) for x in self.tuning.hand_written)
        return sorted({tuple(keys.values()) for each in cases for keys in each})

    def _stops_the_build(self, candidate: Choice, error: str) -> None:
        keys = describe({name: value for name, (value,) in candidate.keys.items()})
        self._report(values_of(candidate), f"it stops the build{keys and ' for '}{keys}: {error}")
        self.timings.failed.add(values_of(candidate))

    def _report(self, values: Values, why: str) -> None:
        described = describe(self.timings.named(values))
        by_hand = [each for each in self.tuning.hand_written if values_of(each) == values]
        if by_hand:
            self.hand_written_failed = True
            self.tell(f"{by_hand[0].place}: choice {by_hand[0].number} ({described}) fails: {why}")
        else:
            self.tell(f"left out {described}: {why}")

    def _run_each(self) -> None:
        """A run that failed is repeated at the end if an unproven choice took some of its calls."""
        unclear = []
        failures: list[tuple[Values, str]] = []
        last = None
        for values in reported(list(self._numbers), "candidates", self.tell):
            outcome = last = self._run_with(values)
            failure = self._failure(values, outcome)
            if failure is None:
                self._keep(values, outcome)
            elif self._ran(outcome) <= {values, *self._passed}:
                failures.append((values, failure))
            else:
                unclear.append(values)
            # Until one passes, the fault may be the program's, which needs only one message.
            while failures and self._passed:
                self._reject(*failures.pop(0))
        assert last
        if not self._passed:
            raise ArchgenError(
                f"{last.ending.last_lines()}the program fails with every candidate; with the "
                f"last, {self._failure(values, last)}. Make it work without tune first"
            )
        for values in unclear:
            self._measure(values)
        if not self.timings.microseconds:
            untimed_calls(last, self.tuning)
        self._drop_calls_without_a_baseline()

    def _run_finalists(self, most_kernels: int) -> None:
        """Goes on until a table would have only candidates that were measured again."""
        timings = self.timings
        finalists = contenders(timings, most_kernels + _SPARE_FINALISTS, _WORTH_A_SECOND_LOOK)
        done: set[Values] = set()
        while finalists:
            by_hand = {values for call in timings.microseconds for values in timings.by_hand(call)}
            turns = [each for each in self._passed if each in finalists | by_hand] * ROUNDS
            for values in reported(turns, "runs of the finalists", self.tell):
                if values in self._passed:
                    self._measure(values)
            self._drop_calls_without_a_baseline()
            done |= finalists
            finalists = contenders(timings, most_kernels, Worth()) - done

    def _measure(self, values: Values) -> None:
        outcome = self._run_with(values)
        if failure := self._failure(values, outcome):
            self._reject(values, failure)
        else:
            self._keep(values, outcome)

    def _run_with(self, values: Values) -> Outcome:
        """The calls that the candidate cannot take go to those that have passed."""
        numbers = [number for each in (values, *self._passed) for number in self._numbers[each]]
        outcome = run_program(self.command, self.built, dict.fromkeys(numbers), self.timeout)
        require_sound(outcome, self.command[0], self.tuning.name)
        return outcome

    def _ran(self, outcome: Outcome) -> set[Values]:
        numbers = {repeats.number for repeats in outcome.calls.values()}
        return {values_of(each) for each in self.built.choices if each.number in numbers}

    def _failure(self, values: Values, outcome: Outcome) -> str | None:
        if outcome.failure:
            return outcome.failure
        # Doing nothing would win every benchmark.
        for call, repeats in outcome.calls.items():
            is_own = repeats.number in self._numbers[values]
            if is_own and call in (self.calls or ()) and repeats.reason in ("unnamed", "empty"):
                return f"it runs at {call.described(self.tuning)} {WHY_UNTIMED[repeats.reason]}"
        return None

    def _keep(self, values: Values, outcome: Outcome) -> None:
        self._passed[values] = None
        for call, repeats in outcome.calls.items():
            if repeats.number in self._numbers[values] and repeats.reason is None:
                self.timings.add(call, values, repeats.microseconds)

    def _reject(self, values: Values, why: str) -> None:
        self._report(values, why)
        self._passed.pop(values, None)
        self.timings.reject(values)

    def _drop_calls_without_a_baseline(self) -> None:
        times = self.timings.microseconds
        lacking = list(filter(self.timings.lacks_baseline, times))
        for call in lacking:
            del times[call]
        if not times:
            raise ArchgenError("no call was timed with a choice that passes; see the reasons above")
        if lacking:
            self.tell(
                f"note: {listed(lacking, self.tuning)}: left out, as the hand-written choice has "
                f"no time there; let every run use the same sizes"
            )
