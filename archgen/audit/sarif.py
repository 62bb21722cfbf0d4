"""Findings as a SARIF 2.1.0 log, for code-scanning services."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .. import __version__
from .analysis.unit import Rule
from .findings import Finding
from .rules.catalog import RULES

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


def sarif_log(findings: Sequence[Finding], warnings: Sequence[str]) -> dict[str, Any]:
    rules = list(map(_rule, RULES.values()))
    notifications = [{"level": "warning", "message": {"text": text}} for text in warnings]
    run = {
        "tool": {"driver": {"name": "archgen", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": list(_results(findings)),
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.description.partition("\n")[0]},
        "help": {"text": rule.description, "markdown": rule.description},
    }


def _results(findings: Sequence[Finding]) -> Iterator[dict[str, Any]]:
    seen: Counter[str] = Counter()
    for finding in findings:
        uri = _uri(Path(finding.file))
        identity = hashlib.sha256(ascii((uri, finding.rule, finding.code)).encode()).hexdigest()
        seen[identity] += 1
        line = finding.line
        region = {
            "startLine": line,
            "startColumn": 1,
            "endLine": line,
            "endColumn": finding.width + 1,
        }
        text = f"{finding.message} ({', '.join(finding.targets)}); {finding.fix}"
        yield {
            "ruleId": finding.rule,
            "level": "warning",
            "message": {"text": text},
            "locations": [
                {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
            ],
            "partialFingerprints": {"primaryLocationLineHash": f"{identity[:16]}:{seen[identity]}"},
            "properties": {"targets": finding.targets},
        }


def _uri(path: Path) -> str:
    """A file's URI, relative to the current repository, else to its own, else to here."""
    real, here = path.resolve(), Path.cwd().resolve()
    folders = (here, *here.parents, *real.parents)
    roots = (each for each in folders if (each / ".git").exists() and real.is_relative_to(each))
    root = next(roots, here)
    if real.is_relative_to(root):
        return quote(real.relative_to(root).as_posix(), errors="replace")
    return real.as_uri()
