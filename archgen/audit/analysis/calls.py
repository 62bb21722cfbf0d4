"""The call paths into a function, followed back to kernels and to what instantiates them.

A call counts if it may be taken. It is in doubt if an `if` on its way may depend on the target,
or if it needs a specialisation that the audit sees no use of.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, cast

from tree_sitter import Node

from ..preprocessor.targets import Mask, union
from .file import CLASSES, Declaration, File, Function
from .flow import Flow
from .names import stated_type, type_of, visible
from .syntax import (
    ancestors,
    built_on,
    child,
    descendants,
    is_if_constexpr,
    name_in,
    parts,
    qualifier,
    text_of,
)

Identity = tuple[Path, int]  # of a function, in every unit

MAX_CALLERS = 200  # of one function, direct or not
MAX_SPECIALISATIONS = 12  # of one class
_VIRTUAL = re.compile(r"\b(?:virtual|override)\b")


class Call(NamedTuple):
    """A place that calls a function, launches it or takes its address."""

    file: File
    position: int
    caller: Function | None
    passes: Mask  # to which a template in between limits it
    doubt: str = ""


class CallPath(NamedTuple):
    passes: Mask
    names: tuple[str, ...] = ()  # from its start to the function
    kernel: Function | None = None
    doubt: str = ""
    uncalled: Function | None = None  # where it starts, if nothing calls that


class Calls:
    def __init__(self, flow: Flow, root: File) -> None:
        self.flow, self.names, self.root, self.targets = flow, flow.names, root, root.targets
        self.called: set[Identity] = set()  # of the functions that were asked about
        self._searched: set[tuple[str, File]] = set()
        self._calls: dict[Function, tuple[list[Call], set[tuple[str, File]]]] = {}
        self.paths = cache(self._paths)

    def _paths(self, function: Function, to_hosts: bool = True) -> list[CallPath]:
        """A search holds for later units with the same files; if it found no kernel, with fewer."""
        searched, found = function.file.known.get((function, to_hosts), (None, []))
        holds = set.issuperset if all(x.uncalled and not x.kernel for x in found) else set.__eq__
        search = self.names.files_to_search
        if searched is None or not all(holds(x, set(search(*y))) for y, x in searched.items()):
            self._searched = set()
            found = self._search(function, to_hosts)
            searched = {key: set(search(*key)) for key in self._searched}
            if not any(self.root in files for files in searched.values()):
                function.file.known[function, to_hosts] = searched, found
        return cast(list[CallPath], found)

    def _search(self, function: Function, to_hosts: bool) -> list[CallPath]:
        found = []
        pending = [(function, CallPath(self.targets.everything), False)]
        seen: dict[object, Mask] = {}
        for current, path, on_host in pending:
            key = (current, path.kernel, bool(path.doubt))
            if not (passes := path.passes & current.reach.maybe & ~seen.get(key, 0)):
                continue
            seen[key] = seen.get(key, 0) | passes
            if len(seen) > MAX_CALLERS:
                function.file.unfollowed.add(function.identity[1])
                break
            names = path.names if on_host else (current.name, *path.names)
            path = path._replace(passes=passes, names=names)
            if current.space == "kernel" and not on_host:
                path, on_host = path._replace(kernel=current), True
            is_compiled = not current.is_template and current.space != "device"
            if on_host and (is_compiled or not to_hosts):
                found.append(path)
                continue
            steps = list(self._steps(current, path, on_host))
            found += [each for caller, each, _ in steps if caller is None]
            pending += [(caller, each, side) for caller, each, side in steps if caller]
            if steps:
                self.called.add(current.identity)
            else:
                found.append(path._replace(uncalled=current))
        return [each for each in found if each.passes]

    def _steps(
        self, function: Function, path: CallPath, on_host: bool
    ) -> Iterator[tuple[Function | None, CallPath, bool]]:
        """Each caller, with the path from there, and whether host code is reached."""
        is_for_kernels = "__host__" not in function.heading or function.name == "operator()"
        for file, position, caller, passes, doubt in self.of(function):
            is_host = caller is None or caller.space == "host"
            is_offloaded = passes != self.targets.passes or file.is_in_device_lambda(position)
            if is_host and function.space == "device" and is_for_kernels:
                call = built_on(name := file.node_at(position)).get("call_expression")
                is_offloaded |= not call or text_of(name) != function.name  # it is handed on
            if is_host and not (on_host or is_offloaded or caller is None):
                continue  # no device pass compiles this call
            sure, maybe, why = self.flow.compiles(file, position)
            for part, reason in ((sure, doubt), (maybe & ~sure, why)):
                if part:
                    longer = path._replace(passes=path.passes & passes & part)
                    yield caller, longer._replace(doubt=path.doubt or reason), on_host or is_host

    def of(self, function: Function) -> list[Call]:
        if function not in self._calls:
            earlier, self._searched = self._searched, set()
            self._calls[function] = self._calls_of(function), self._searched
            self._searched = earlier
        calls, searched = self._calls[function]
        self._searched |= searched
        return calls

    def _calls_of(self, function: Function) -> list[Call]:
        own = function.declaration
        owners = self.names.declarations(own.owner) if own else []
        classes = [each for each in owners if each.kind == "class"]
        rivals = (x.declaration for x in self.names.functions(function.name))
        if own and classes:
            # An operator, a constructor and a virtual function are compiled with their class.
            is_implicit = not function.name.isidentifier() or own.owner == function.name
            is_implicit = is_implicit or bool(_VIRTUAL.search(function.heading))
            is_shared = self.names.is_too_common(function.name)
            if is_implicit or is_shared or any(x and x.scope != own.scope for x in rivals):
                scope = classes[0].node if own.is_global else own.scope.parent or own.scope
                calls = self._within(function, own.file, scope)
                if len(classes) <= MAX_SPECIALISATIONS:
                    calls += self._through_class(function, own, scope, is_implicit)
                else:
                    own.file.unfollowed.add(function.identity[1])
                return [each for each in calls if each.caller is not function]
        uses = self._uses(function.name, function)
        return [x for x in self._by_name(function, uses, bool(classes)) if x.caller is not function]

    def _uses(self, name: str, sought: Function) -> Iterator[tuple[File, Node]]:
        self._searched.add((name, sought.file))
        files = self.names.files_to_search(name, sought.file)
        if len(files) < len(self.names.files_naming(name)):
            sought.file.unfollowed.add(sought.identity[1])
        for file in files:
            yield from ((file, each) for each in file.listed(_uses_of, name))

    def _within(self, function: Function, file: File, node: Node) -> list[Call]:
        uses = ((file, each) for each in _uses_of(file, function.name, *node.byte_range))
        return list(self._by_name(function, uses, is_member=True))

    def _by_name(
        self, function: Function, uses: Iterable[tuple[File, Node]], is_member: bool
    ) -> Iterator[Call]:
        for file, name in uses:
            around, position = built_on(name), name.start_byte
            if "field_expression" in around:
                fits = is_member and "call_expression" in around
                fits = fits and not self._is_anothers(file, around["field_expression"], function)
            elif scope := qualifier(name):
                # A scope that is not its own may be an alias of it, or a namespace that uses it.
                meant = self.names.resolve(file, position, scope if is_member else name)
                fits = text_of(scope) == function.owner or bool(meant) == is_member
                fits = fits and text_of(scope) != "std"
            else:
                local = visible(file, position, function.name)
                fits = all(is_member and x.kind in ("function", "prototype") for x in local)
            if fits and self._may_choose(file, around.get("call_expression"), function):
                doubt = self._unasked(function.node, file, name)
                yield Call(file, position, file.function_at(position), self.targets.passes, doubt)

    def _is_anothers(self, file: File, member: Node, function: Function) -> bool:
        """Whether the object is declared as another class that has a member of that name."""
        stated = type_of(file, member.named_children[0])
        others = {each.owner for each in self.names.functions(function.name)} - {function.owner, ""}
        return stated in others and not _VIRTUAL.search(function.heading)

    def _may_choose(self, file: File, call: Node | None, function: Function) -> bool:
        """Whether no other overload fits the arguments better, by their number and plain types."""
        given = parts(call, "arguments")
        if not call or "..." in function.heading or any(text_of(x)[-3:] == "..." for x in given):
            return True
        rivals = [
            each
            for each in self.names.functions(function.name)
            if each.owner == function.owner and not function.reach.maybe & ~each.reach.maybe
        ]
        if len(rivals) <= 1:
            return len(given) <= len(function.parameters)
        types = [type_of(file, each) for each in given]
        matches = {
            rival: {n for n, x in enumerate(types) if x and x == stated_type(rival.parameters[n])}
            for rival in rivals
            if len(given) <= len(rival.parameters)
            and all("=" in text_of(each) for each in rival.parameters[len(given) :])
        }
        return function in matches and not any(matches[function] < x for x in matches.values())

    def _unasked(self, definition: Node, file: File, use: Node) -> str:
        """A doubt, if this is a specialisation for a type that the user of it does not name."""
        name = name_in(child(definition, "declarator") or definition)
        around = built_on(name)
        arguments = child(
            around.get("template_function") or around.get("template_type"), "arguments"
        )
        heading = text_of(child(definition.parent, "parameters"))
        caller = file.function_at(use.start_byte)
        for word in map(text_of, descendants(arguments, "type_identifier") if arguments else ()):
            is_near = caller and any(file.code.find(word, *caller.node.byte_range))
            if word not in heading and not is_near and word not in self.root.source.names:
                return f"the audit sees no use of {text_of(name)}{text_of(arguments)}"
        return ""

    def _through_class(
        self, function: Function, own: Declaration, scope: Node, is_implicit: bool
    ) -> Iterator[Call]:
        """For a member whose name does not single it out: the places that use its class."""
        everywhere = self.targets.passes
        pending: list[tuple[str, Mask, Declaration | None]] = [(own.owner, everywhere, None)]
        seen = {own.owner}
        for word, passes, meant in pending:
            for file, name in self._uses(word, function):
                position = name.start_byte
                is_inside = file is own.file and position in range(*scope.byte_range)
                if is_inside or (meant and meant not in self.names.resolve(file, position, name)):
                    continue
                caller, doubt = file.function_at(position), self._unasked(scope, file, name)
                inner = passes & self._through_templates(name, is_implicit)
                if caller is None:
                    alias = None if doubt else _declared_around(file, name)
                    if alias and text_of(alias.name) not in seen:
                        seen.add(text_of(alias.name))
                        pending.append((text_of(alias.name), inner, alias))
                elif calls := self._within(function, file, caller.node):
                    yield from (x._replace(passes=inner, doubt=doubt) for x in calls)
                elif is_implicit or (
                    inner != everywhere and any(self._uses(function.name, function))
                ):
                    yield Call(file, position, caller, inner, doubt)

    def _through_templates(self, name: Node, is_implicit: bool) -> Mask:
        """Of a name that is a template's argument: the passes in which that template uses it.

        One that is not seen may call an operator in a kernel, but knows no member by its name.
        """
        passes, inner = self.targets.passes, name
        unseen = self.targets.everything if is_implicit else passes
        for outer in ancestors(name):
            if outer.type == "template_argument_list" and outer.parent:
                index = outer.named_children.index(inner)
                word = text_of(name_in(outer.parent))
                templates = [] if self.names.is_too_common(word) else self.names.declarations(word)
                masks = (x for each in templates for x in self._using_parameter(each, index))
                passes &= union(masks) if templates else unseen
            inner = outer
        return passes

    def _using_parameter(self, template: Declaration, index: int) -> Iterator[Mask]:
        file, outer = template.file, template.node.parent
        for parameter in parts(outer, "parameters")[index : index + 1]:
            named = next(descendants(parameter, "type_identifier", "identifier"), None)
            for use in file.mentions(text_of(named) or "?", *template.node.byte_range):
                if not any(map(_calls_nothing, ancestors(use))):
                    yield self.flow.compiles(file, use.start_byte).sure


def _uses_of(file: File, name: str, start: int = 0, end: int | None = None) -> Iterator[Node]:
    for each in file.mentions(name, start, end):
        is_imported = any(x.type == "using_declaration" for x in ancestors(each))
        if not is_imported and not file.declared_by(each):
            yield each


def _calls_nothing(node: Node) -> bool:
    """Whether a type that is named within this node is only asked about, or derived from."""
    is_test = node.type == "condition_clause" and is_if_constexpr(node.parent)
    return is_test or node.type in ("base_class_clause", "static_assert_declaration")


def _declared_around(file: File, name: Node) -> Declaration | None:
    """The alias, field or derived class that stands for the class with this name."""
    for inner, outer in pairwise((name, *ancestors(name))):
        if inner == child(outer, "scope") or (
            outer.type in CLASSES and inner == child(outer, "name")
        ):
            return None  # a member of it is meant, or a specialisation for it
        if outer.type in ("alias_declaration", *CLASSES):
            return file.declared_by(name_in(child(outer, "name") or outer))
        if outer.type in ("type_definition", "field_declaration"):
            return file.declared_by(name_in(child(outer, "declarator") or outer))
    return None
