"""The call paths into a function, followed back to kernels and to what instantiates them.

A call counts if it may be taken. It is in doubt if an `if` on its way may depend on the target,
or if it needs a specialisation that nothing is seen to ask for.
"""

from collections.abc import Iterator
from functools import cache, reduce
from operator import or_
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from ..preprocessor.targets import Mask
from .file import Declaration, File, Function
from .flow import Flow
from .names import stated_type, type_of, visible
from .syntax import ancestors, built_on, child, descendants, name_in, parts, text_of

Identity = tuple[Path, int]  # of a function, in every unit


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
        self.of = cache(self._calls_of)
        self.paths = cache(self._paths)

    def _paths(self, function: Function) -> list[CallPath]:
        found = []
        pending = [(function, CallPath(self.targets.everything), False)]
        seen: dict[object, Mask] = {}
        for current, path, on_host in pending:
            key = (current, path.kernel, bool(path.doubt))
            if not (passes := path.passes & current.reach.maybe & ~seen.get(key, 0)):
                continue
            seen[key] = seen.get(key, 0) | passes
            names = path.names if on_host else (current.name, *path.names)
            path = path._replace(passes=passes, names=names)
            if current.space == "kernel" and not on_host:
                path, on_host = path._replace(kernel=current), True
            if on_host and not current.is_template and current.space != "device":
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
        for file, position, caller, passes, doubt in self.of(function):
            is_host = caller is None or caller.space == "host"
            is_offloaded = passes != self.targets.passes or file.is_in_device_lambda(position)
            if is_host and not (on_host or is_offloaded or caller is None):
                continue  # no device pass compiles this call
            sure, maybe, why = self.flow.compiles(file, position)
            for part, reason in ((sure, doubt), (maybe & ~sure, why)):
                if part:
                    longer = path._replace(passes=path.passes & passes & part)
                    yield caller, longer._replace(doubt=path.doubt or reason), on_host or is_host

    def _calls_of(self, function: Function) -> list[Call]:
        own = function.declaration
        classes = (
            [x for x in self.names.declarations(own.owner) if x.kind == "class"] if own else []
        )
        rivals = [x.declaration for x in self.names.functions(function.name) if x is not function]
        is_special = not function.name.isidentifier() or (own and own.owner == function.name)
        calls = [] if is_special else list(self._by_name(function, is_member=bool(classes)))
        if own and classes and (is_special or any(x and x.scope != own.scope for x in rivals)):
            calls = list(self._through_class(function, own, classes, calls, bool(is_special)))
        return [each for each in calls if each.caller is not function]

    def _uses(self, name: str) -> Iterator[tuple[File, Node]]:
        for file in self.names.files_naming(name):
            yield from ((file, each) for each in file.listed(_uses_of, name))

    def _by_name(self, function: Function, is_member: bool) -> Iterator[Call]:
        owner = function.declaration.owner if function.declaration else ""
        for file, name in self._uses(function.name):
            around, position = built_on(name), name.start_byte
            local = visible(file, position, function.name)
            is_hidden = any(each.kind not in ("function", "prototype") for each in local)
            scope = child(around.get("qualified_identifier"), "scope")
            if "field_expression" in around:
                fits = is_member and "call_expression" in around
            elif scope:
                stands_for = self.names.resolve(file, position, name_in(scope))
                fits = text_of(name_in(scope)) == owner or (is_member and bool(stands_for))
                fits = fits or (not is_member and not self.names.resolve(file, position, name))
                fits = fits and text_of(scope) != "std"
            else:
                in_class = any(x.type == "field_declaration_list" for x in ancestors(name))
                fits = not is_hidden and (in_class or not local if is_member else not local)
            if fits and function in self._overloads(file, around, function):
                doubt = self._unasked(function.node, file, name)
                yield Call(file, position, file.function_at(position), self.targets.passes, doubt)

    def _overloads(self, file: File, use: dict[str, Node], function: Function) -> list[Function]:
        """The overloads that fit a call's arguments best, by their number and plain types."""
        if "call_expression" not in use or "..." in function.heading:
            return [function]
        given = parts(use["call_expression"], "arguments")
        if any(each.type == "parameter_pack_expansion" for each in given):
            return [function]
        rivals = self.names.functions(function.name)
        types = [type_of(file, each) for each in given] if len(rivals) > 1 else []
        matches = {
            rival: {n for n, x in enumerate(types) if x and x == stated_type(rival.parameters[n])}
            for rival in rivals
            if len(given) <= len(rival.parameters)
            and (len(rivals) == 1 or all("=" in text_of(x) for x in rival.parameters[len(given) :]))
            and not function.reach.maybe & ~rival.reach.maybe
        }
        return [x for x, own in matches.items() if not any(own < each for each in matches.values())]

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
                return f"nothing is seen to ask for {text_of(name)}{text_of(arguments)}"
        return ""

    def _through_class(
        self,
        function: Function,
        own: Declaration,
        classes: list[Declaration],
        by_name: list[Call],
        is_special: bool,
    ) -> Iterator[Call]:
        """For a member whose name does not single it out: the places that use its class."""
        scope = own.scope.parent if not own.is_global and own.scope.parent else classes[0].node
        inside = range(*scope.byte_range)
        yield from (x for x in by_name if x.file is own.file and x.position in inside)
        pending: list[tuple[str, Mask, Declaration | None]] = [
            (own.owner, self.targets.passes, None)
        ]
        seen = {own.owner}
        for word, passes, within in pending:
            for file, name in self._uses(word):
                position = name.start_byte
                if file is own.file and position in inside:
                    continue
                if within and within not in self.names.resolve(file, position, name):
                    continue
                inner = passes & self._through_templates(name)
                caller = file.function_at(position)
                calls = [x for x in by_name if x.caller is caller and caller]
                doubt = self._unasked(scope, file, name)
                if caller is None and (standing := _declared_around(file, name)):
                    if (alias := text_of(standing.name)) not in seen and not doubt:
                        seen.add(alias)
                        pending.append((alias, inner, standing))
                elif calls:
                    yield from (x._replace(passes=inner, doubt=doubt) for x in calls)
                elif caller and (is_special or (by_name and inner != self.targets.passes)):
                    yield Call(file, position, caller, inner, doubt)

    def _through_templates(self, name: Node) -> Mask:
        """Of a name that is a template's argument: the passes in which that template uses it."""
        passes, inner = self.targets.passes, name
        for outer in ancestors(name):
            if outer.type == "template_argument_list" and outer.parent:
                index = outer.named_children.index(inner)
                templates = self.names.declarations(text_of(name_in(outer.parent)))
                masks = (x for each in templates for x in self._using_parameter(each, index))
                passes &= reduce(or_, masks, 0 if templates else self.targets.everything)
            inner = outer
        return passes

    def _using_parameter(self, template: Declaration, index: int) -> Iterator[Mask]:
        file, outer = template.file, template.node.parent
        for parameter in parts(outer, "parameters")[index : index + 1]:
            named = next(descendants(parameter, "type_identifier", "identifier"), None)
            for use in file.mentions(text_of(named) or "?", *template.node.byte_range):
                if not any(each.type == "base_class_clause" for each in ancestors(use)):
                    yield self.flow.compiles(file, use.start_byte).sure


def _uses_of(file: File, name: str) -> Iterator[Node]:
    for each in file.mentions(name):
        is_imported = any(x.type == "using_declaration" for x in ancestors(each))
        if not is_imported and not file.declared_by(each):
            yield each


def _declared_around(file: File, name: Node) -> Declaration | None:
    """The alias, field or derived class that stands for the class with this name."""
    for outer in ancestors(name):
        if outer.type in ("alias_declaration", "struct_specifier", "class_specifier"):
            return file.declared_by(name_in(child(outer, "name") or outer))
        if outer.type in ("type_definition", "field_declaration"):
            return file.declared_by(name_in(child(outer, "declarator") or outer))
    return None
