"""The GPUs that host code lets through to a kernel.

A check that is about the GPU but cannot be evaluated counts as letting none through, since the
project may well have it right. What it hides becomes a note.
"""

from collections.abc import Callable, Iterator
from functools import cache, reduce
from typing import NamedTuple

from tree_sitter import Node

from ...model.gpu import TargetInfo
from ...vendors.nvidia.targets import Target
from ..files import is_compiled
from ..preprocessor.expression import evaluate, tokenize
from ..preprocessor.targets import Mask
from .calls import Call, Calls
from .code import Span
from .file import File, Function
from .flow import Condition
from .launches import launches
from .names import Names
from .syntax import built_on, child, name_in, parts, text_of
from .values import ByPass, Place, Values, gathered, truth

_FACTS: dict[str, Callable[[TargetInfo], int | None]] = {
    "major": lambda info: getattr(info.target, "major", None),
    "minor": lambda info: info.target.number % 10 if isinstance(info.target, Target) else None,
    "shared": lambda info: info.architecture.max_shared_memory_per_block,
    "warp": lambda info: info.architecture.warp_size,
    "other": lambda info: None,
}
# The runtime's names for them: fields of cudaDeviceProp, and attributes.
_RUNTIME = {
    **dict.fromkeys(("major", "cudaDevAttrComputeCapabilityMajor"), "major"),
    **dict.fromkeys(("minor", "cudaDevAttrComputeCapabilityMinor"), "minor"),
    "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR": "major",
    "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR": "minor",
    **dict.fromkeys(
        ("sharedMemPerBlockOptin", "cudaDevAttrMaxSharedMemoryPerBlockOptin"), "shared"
    ),
    **dict.fromkeys(("warpSize", "hipDeviceAttributeWarpSize"), "warp"),
    **dict.fromkeys(("gcnArchName", "binaryVersion", "ptxVersion", "sharedMemPerBlock"), "other"),
    **dict.fromkeys(("sharedMemPerMultiprocessor", "cudaDevAttrClusterLaunch"), "other"),
    "cudaDevAttrMaxSharedMemoryPerMultiprocessor": "other",
    "hipDeviceAttributeMaxSharedMemoryPerBlock": "other",
}
_OF_THE_GPU = {"major", "minor", "capability", "gpu_facts"}


class Admitted(NamedTuple):
    passes: Mask
    checked: Mask  # those of them that get through a check that keeps older GPUs out
    always: Mask  # those of them that no other condition could keep out
    possible: Mask  # with the GPUs that only a guess or a doubt keeps out
    doubt: str = ""
    is_partial: bool = False  # some of it lies in other units

    def either(self, other: "Admitted") -> "Admitted":
        masks = (a | b for a, b in zip(self[:4], other[:4], strict=True))
        is_partial = self.is_partial or other.is_partial
        return Admitted._make((*masks, self.doubt or other.doubt, is_partial))

    def then(self, other: "Admitted") -> "Admitted":
        passes, possible = self.passes & other.passes, self.possible & other.possible
        checked, always = possible & (self.checked | other.checked), self.always & other.always
        doubt, is_partial = self.doubt or other.doubt, self.is_partial or other.is_partial
        return Admitted(passes, checked, always, possible, doubt, is_partial)


class HostChecks:
    def __init__(self, calls: Calls) -> None:
        self.calls, self.names, self.targets = calls, calls.names, calls.targets
        everything = self.targets.everything
        self._open = Admitted(everything, 0, everything, everything)
        self._entries: dict[Function, Admitted | None] = {}
        self._admitted_by = cache(self._judge)

    def into(self, function: Function) -> Admitted | None:
        """None if no host code in this unit names it."""
        if function not in self._entries:
            self._entries[function] = Admitted(0, 0, 0, 0)  # so that recursion ends
            found = [
                self._at_use(function, each)
                for each in self.calls.of(function)
                if each.file.code.reach(each.position).maybe & self.targets.host
                and (each.caller or (function.space == "host" and not function.is_template))
            ]
            if function.space == "host" and "static" not in function.heading:
                found += self._from_other_units(function)
            self._entries[function] = reduce(Admitted.either, found) if found else None
            self.calls.called.update([function.identity] if found else [])
        return self._entries[function]

    def _from_other_units(self, function: Function) -> Iterator[Admitted]:
        """Their conditions are not read. A header's function is judged in each of them anyway."""
        own = function.file.source.path
        others = self.names.index.source_files.get(function.name, {}) if is_compiled(own) else {}
        for path, asks in others.items():
            if path != own:
                doubt = f"its caller in {path.name} may check the GPU"
                unread = self._open._replace(always=0, is_partial=True)
                yield self._doubted(doubt) if asks else unread

    def _at_use(self, function: Function, call: Call) -> Admitted:
        file, position, caller, *_ = call
        is_called = "call_expression" in built_on(file.node_at(position))
        if caller is None or (function.space == "host" and not is_called):  # as in a binding
            return (self.at(file, position) if caller else self._open)._replace(always=0)
        # A kernel's address may be taken before a check, and launched after it.
        end = caller.body.end_byte
        later = [x.position for x in file.listed(launches) if position < x.position < end]
        after = reduce(Admitted.either, [self.at(file, x) for x in later] or [self._open])
        return self.at(file, position).then(after)

    def at(self, file: File, position: int) -> Admitted:
        function = file.function_at(position)
        if function is None or not file.code.reach(position).sure & self.targets.host:
            return self._doubted("it is behind a guard that cannot be evaluated")
        if function.is_unparsed:
            return self._doubted(f"{function.name} could not be parsed in full")
        conditions = self.calls.flow.conditions(file, position)
        own = reduce(Admitted.then, map(self._admitted_by, conditions), self._open)
        outer = self.into(function) if own.possible else None
        # Nothing runs a template but its callers, so one that is not seen has the last word.
        unseen = self._open._replace(always=0) if function.is_template else self._open
        return own.then(outer or unseen)

    def _doubted(self, doubt: str) -> Admitted:
        return Admitted(0, 0, 0, self.targets.everything, doubt)

    def _judge(self, condition: Condition) -> Admitted:
        file, test, holds, passes, kind, guess = condition
        everything = self.targets.everything
        if not passes & self.targets.host or test is None:
            return Admitted(0, 0, 0, 0) if passes & self.targets.host else self._open
        gpu = _OnEachGpu(self.names)
        true, false = truth(gpu.of(file, file.span_of(test), everything))
        for each in parts(test) if test.type == "argument_list" else ():
            gpu.of(file, file.span_of(each), everything)
        true, false = (0, 0) if holds is None else (true, false) if holds else (false, true)
        if not gpu.was_asked:
            always = everything if kind == "assertion" else true
            return Admitted(everything & ~false, 0, always, everything & ~false)
        if gpu.doubt or not true | false:
            return self._doubted(gpu.doubt or f"the check `{text_of(test)[:60]}` is not understood")
        # What else `fast && major < 9` tests is likely to decide about the launch, too.
        passes = true or everything & ~false
        checked = 0 if passes & self.targets.oldest else passes
        if name := gpu.guess or guess:
            return Admitted(
                passes, checked, true, everything, f"the audit can only guess what {name} does"
            )
        return Admitted(passes, checked, true, passes)


class _OnEachGpu(Values):
    """Evaluates host code as it runs on each GPU. A pass stands for its GPU here."""

    def __init__(self, names: Names) -> None:
        super().__init__(names)
        self.was_asked, self.guess, self.doubt = False, "", ""

    def seeing(self, file: File, position: int) -> Mask:
        return file.targets.everything if super().seeing(file, position) & file.targets.host else 0

    def readings(self, file: File, span: Span, among: Mask) -> dict[str, Mask]:
        return dict.fromkeys(super().readings(file, span, file.targets.host), among)

    def of_operation(self, place: Place, node: Node, among: Mask) -> ByPass:
        """Projects count in 9, in 90 or in 900; the other side of a comparison tells which."""
        left, right, targets = child(node, "left"), child(node, "right"), place.file.targets
        if left and right and "capability" in self.names.guesses.kinds(text_of(name_in(left))):
            bound, *_ = self.of_node(place, right, among)
            if (
                bound
                and not targets.is_hip
                and None in _OnEachGpu(self.names).of_node(place, left, among)
            ):
                self.was_asked, self.guess = True, text_of(name_in(left))
                oldest = targets.infos[0].target
                scale = next(
                    (x for x in ("cuda_arch", "number") if bound >= getattr(oldest, x)), "major"
                )
                tests = (
                    (
                        f"{getattr(x.target, scale)} {text_of(child(node, 'operator'))} {bound}",
                        1 << n,
                    )
                    for n, x in enumerate(targets.infos)
                )
                return gathered(((evaluate(tokenize(x)), bit) for x, bit in tests), among)
        return super().of_operation(place, node, among)

    def of_name(self, place: Place, node: Node, among: Mask) -> ByPass:
        name = name_in(node)
        word, kinds = text_of(name), self.names.guesses.kinds(text_of(name))
        fact = _RUNTIME.get(word) if name.type == "field_identifier" else self._filled(place, name)
        doubt = self.doubt
        values: ByPass = {None: among} if fact else super().of_name(place, node, among)
        if list(values) != [None]:
            return values
        if not fact and (guessed := kinds & {"major", "minor"}):
            (fact,), self.guess, self.doubt = guessed, word, doubt
        if fact:
            self.was_asked = True
            pairs = ((_FACTS[fact](x), 1 << n) for n, x in enumerate(place.file.targets.infos))
            return gathered(pairs, among)
        for each in (node, *parts(node, "arguments")):
            if found := self._about_the_gpu(place, each):
                self.was_asked, self.doubt = True, self.doubt or found
        return values

    def _filled(self, place: Place, name: Node) -> str | None:
        """The fact that a call such as `cudaDeviceGetAttribute(&name, ...)` puts in a variable."""
        for each in self.names.resolve(place.file, place.position, name)[:1]:
            uses = (x.parent for x in each.file.mentions(text_of(name), *each.scope.byte_range))
            given = (x.next_named_sibling for x in uses if x and x.type == "pointer_expression")
            return next(filter(None, (_RUNTIME.get(text_of(x)) for x in given)), None)
        return None

    def _about_the_gpu(self, place: Place, node: Node) -> str:
        for _, name, found in self.names.behind(place.file, node, place.position):
            word, kinds = text_of(name), self.names.guesses.kinds(text_of(name))
            is_defined = any(each.kind != "prototype" for each in found)
            if word in _RUNTIME and (name.type == "field_identifier" or len(word) > len("major")):
                return f"a check of {word} is not understood"
            has_no_value = not any(each.kind == "function" for each in found)
            if (has_no_value and kinds & _OF_THE_GPU) or (not is_defined and "gpu_checks" in kinds):
                return f"{word} is guessed to be about the GPU"
        return ""
