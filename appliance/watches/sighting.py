"""What one check of a watch saw, and which of its open findings that is."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from appliance.rules.api import Argument, Finding, Look
from appliance.watches.finding_table import SeenFinding
from appliance.watches.watch import BLIND, OpenFinding

MAX_FINDINGS = 1000  # of each kind


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """What one check could see, and how far that can be trusted."""

    blindness: list[Finding]  # what it could not see, as findings with the rule `BLIND`
    unknown: frozenset[str] | None  # the rules that may have more findings. None: all
    rules: tuple[str, ...] = ()
    draft: tuple[str, ...] = ()  # why it allows no action
    tainted: bool = False

    @classmethod
    def of_look(cls, look: Look) -> "Sighting":
        report = look.report
        reasons = {unknown["rule"]: unknown["why"] for unknown in report["unknown"]}
        for rule, count in report["counts"].items():
            if count > MAX_FINDINGS:
                reasons[rule] = f"A watch follows at most {MAX_FINDINGS:,} findings of a kind, and there are more."
        rules_by_reason: defaultdict[str, list[str]] = defaultdict(list)
        for rule, why in reasons.items():
            rules_by_reason[why].append(rule)
        return cls(
            blindness=[_blindness(rules, why) for why, rules in rules_by_reason.items()],
            unknown=frozenset(reasons),
            rules=tuple(report["counts"]),
            draft=tuple(report["draft"]),
            tainted=look.is_untrusted,
        )

    @classmethod
    def of_failure(cls, why: str) -> "Sighting":
        """Return the sighting of a check that could not even begin."""
        return cls(blindness=[_blindness([], why)], unknown=None)

    def can_rule_out(self, held: OpenFinding) -> bool:
        """Return whether a finding that it did not find is surely gone."""
        if held.is_blindness:
            return True
        return self.unknown is not None and held.rule not in self.unknown


@dataclass(frozen=True)
class Comparison:
    """A sighting beside the findings that were open."""

    same: list[tuple[OpenFinding, SeenFinding]]
    new: list[SeenFinding]
    missing: list[OpenFinding]


def compare(held: Sequence[OpenFinding], found: Sequence[SeenFinding]) -> Comparison:
    """Pair the findings that are equal, and then those that differ only in their figures."""
    equal = _pair(held, found, lambda each: each.args_hash)
    alike = _pair(equal.missing, equal.new, lambda each: each.key_hash)
    return Comparison(equal.same + alike.same, alike.new, alike.missing)


def _pair(
    held: Sequence[OpenFinding], found: Sequence[SeenFinding], hash_of: Callable[[OpenFinding | SeenFinding], str]
) -> Comparison:
    unpaired: defaultdict[str, list[OpenFinding]] = defaultdict(list)  # the oldest last
    for each in reversed(held):
        unpaired[hash_of(each)].append(each)
    same = []
    new = []
    for seen in found:
        if candidates := unpaired.get(hash_of(seen)):
            same.append((candidates.pop(), seen))
        else:
            new.append(seen)
    paired_ids = {each.id for each, _ in same}
    return Comparison(same, new, [each for each in held if each.id not in paired_ids])


def _blindness(rules: Sequence[str], why: str) -> Finding:
    args: list[Argument] = [*rules]
    return Finding(rule=BLIND, args=args, key=args, text=f"Cannot see {', '.join(rules) or 'anything'}. {why}", rows=[])
