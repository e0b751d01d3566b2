"""What other features may use of rule packs."""

from appliance.rules import display
from appliance.rules.commands.audit import table_files
from appliance.rules.display import checked_lines
from appliance.rules.offline import check
from appliance.rules.proving import NotFoundError, Prover
from appliance.rules.records import Argument, CheckedAudit, Finding, Report
from appliance.rules.seal import covered_text, hash_of
from appliance.rules.watching import HostTables, Inputs, Look, Watching

__all__ = [
    "Argument",
    "CheckedAudit",
    "Finding",
    "HostTables",
    "Inputs",
    "Look",
    "NotFoundError",
    "Prover",
    "Report",
    "Watching",
    "check",
    "checked_lines",
    "covered_text",
    "display",
    "hash_of",
    "table_files",
]
