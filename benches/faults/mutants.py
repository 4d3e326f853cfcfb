"""Seeds faults in a Python library. Each replaces one function, so none needs a new import."""

import __future__

import ast
import copy
import gc
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType

COMPARISONS: dict[type[ast.cmpop], list[type[ast.cmpop]]] = {
    ast.Lt: [ast.LtE, ast.GtE],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.LtE],
    ast.GtE: [ast.Gt, ast.Lt],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
OPERATORS: dict[type[ast.operator], type[ast.operator]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.FloorDiv,
    ast.FloorDiv: ast.Mult,
    ast.LShift: ast.RShift,
    ast.RShift: ast.LShift,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
}
ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Delete)
JUMPS = (ast.Raise, ast.Return, ast.Break, ast.Continue)


@dataclass(frozen=True)
class Fault:
    name: str
    file: str
    """From the folder that holds the library."""
    line: int
    """Where the function starts."""
    source: str
    """The faulty function, in a class named as its own, which private names depend on."""


class Functions:
    """The loaded functions, by the place where they start."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._at: dict[tuple[str, int], list[FunctionType]] = defaultdict(list)
        gc.unfreeze()
        for it in gc.get_objects():
            if type(it) is FunctionType and it.__code__.co_name != "<lambda>":
                self._at[it.__code__.co_filename, it.__code__.co_firstlineno].append(it)

    def break_with(self, fault: Fault) -> None:
        functions = self._at[str(self._root / fault.file), fault.line]
        flags = functions[0].__code__.co_flags & __future__.annotations.compiler_flag
        code = compile(fault.source, fault.name, "exec", flags)
        while code.co_name != functions[0].__code__.co_name:
            code = next(it for it in code.co_consts if isinstance(it, CodeType))
        self._right = [(function, function.__code__) for function in functions]
        for function in functions:
            function.__code__ = code

    def mend(self) -> None:
        for function, code in self._right:
            function.__code__ = code


def by_rule(root: Path, lines: dict[str, set[int]]) -> list[Fault]:
    """Every change that `_changes` knows, on the given lines of each file."""
    faults = []
    names: Counter[str] = Counter()
    for file in sorted(lines):
        for owner, function in _functions(ast.parse((root / file).read_text())):
            for node in _code(function.body):
                if not isinstance(node, ast.expr | ast.stmt) or node.lineno not in lines[file]:
                    continue
                for change, new in _changes(node):
                    name = f"{file}:{node.lineno} {function.name}: {change}"
                    names[name] += 1
                    name += f" ({names[name]})" if names[name] > 1 else ""
                    # `deepcopy` takes `new` for the copy that it has already made of `node`.
                    changed = copy.deepcopy(function, {id(node): new})
                    faults.append(Fault(name, file, _start(function), _source(owner, changed)))
    return faults


def listed(root: Path, file: str, path: Path) -> list[Fault]:
    """Each line of the list replaces the first `old` in a `class` with `new`."""
    text = (root / file).read_text()
    right = list(_functions(ast.parse(text)))
    faults = []
    for entry in map(json.loads, path.read_text().splitlines()):
        at = text.index(entry["old"], text.index(f"class {entry['class']}("))
        faulty = ast.parse(text[:at] + entry["new"] + text[at + len(entry["old"]) :])
        [fault] = [
            Fault(entry["name"], file, _start(old), _source(owner, new))
            for (owner, old), (_, new) in zip(right, _functions(faulty), strict=True)
            if ast.dump(old) != ast.dump(new)
        ]
        faults.append(fault)
    return faults


def _code(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """These and all inside them, but for annotations."""
    for node in nodes:
        yield node
        annotations = [getattr(node, field, None) for field in ("annotation", "returns")]
        yield from _code(it for it in ast.iter_child_nodes(node) if it not in annotations)


def _changes(node: ast.expr | ast.stmt) -> Iterator[tuple[str, ast.AST]]:
    text = _heading(node)
    for new in _replacements(node):
        yield f"`{text}` becomes `{_heading(new)}`", new
    is_call = isinstance(node, ast.Expr) and not isinstance(node.value, ast.Constant)
    if isinstance(node, ast.stmt) and (is_call or isinstance(node, ASSIGNMENTS + JUMPS)):
        # Dead code still makes its names local, and its function a generator.
        yield f"`{text}` is dropped", ast.If(ast.Constant(False), [node], [])


def _replacements(node: ast.AST) -> Iterator[ast.AST]:
    def having(**fields: object) -> ast.AST:
        new = copy.copy(node)
        vars(new).update(fields)
        return new

    match node:
        case ast.Compare(ops=ops):
            for at, old in enumerate(ops):
                for new in COMPARISONS[type(old)]:
                    yield having(ops=[*ops[:at], new(), *ops[at + 1 :]])
        case ast.BinOp(op=op) | ast.AugAssign(op=op) if type(op) in OPERATORS:
            yield having(op=OPERATORS[type(op)]())
        case ast.BoolOp(op=connective, values=values):
            yield having(op=ast.Or() if isinstance(connective, ast.And) else ast.And())
            for at in range(len(values)):
                yield having(values=values[:at] + values[at + 1 :])
        case ast.UnaryOp(op=ast.Not() | ast.USub(), operand=operand):
            yield operand
        case ast.Constant(value=bool(truth)):
            yield ast.Constant(not truth)
        case ast.Constant(value=int(number)):
            yield from (ast.Constant(number + 1), ast.Constant(number - 1))
        case ast.If() | ast.IfExp():
            yield from (having(test=ast.Constant(stuck)) for stuck in (True, False))
        case ast.While(test=test, body=body, orelse=otherwise):
            yield ast.While(test, [*body, ast.Break()], otherwise)
        case ast.Call(args=[first, second, *others]):
            yield having(args=[second, first, *others])


def _heading(node: ast.AST) -> str:
    once = isinstance(node, ast.While) and isinstance(node.body[-1], ast.Break)
    return ast.unparse(node).splitlines()[0] + (" … break" if once else "")


def _functions(node: ast.AST, owner: str = "") -> Iterator[tuple[str, ast.FunctionDef]]:
    """Those that no other function holds, each with the name of its class."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef):
            yield owner, child
        else:
            yield from _functions(child, child.name if isinstance(child, ast.ClassDef) else owner)


def _start(function: ast.FunctionDef) -> int:
    return function.decorator_list[0].lineno if function.decorator_list else function.lineno


def _source(owner: str, function: ast.FunctionDef) -> str:
    module = ast.parse(f"class {owner}: pass" if owner else "")
    holder = module.body[0] if owner else module
    vars(holder)["body"] = [function]
    return ast.unparse(module)
