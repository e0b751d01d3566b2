"""What a user can ask for, and how that is said in each interface that offers it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from benchmarks._plant import Plant

QUERY = "who checked the cooling valve?"
QUESTION = "(--> a p3)"
MATCH = "(match &self (--> p2 $x) $x)"
CITING = "The bolts take 62 Nm (manual-3.pdf, page 2)."


@dataclass(frozen=True)
class Request:
    """A command or a tool, with its arguments."""

    name: str
    arguments: dict = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Job:
    """In each form, `{it}` stands for what `prepare` returns, which is not timed, and `{plant}` for its folder."""

    name: str
    says: str  # a pattern that each answer must hold, so that no refusal is timed
    prepare: Callable[[Plant], object] = Plant.new_number
    words: str = ""  # for `omegaclaw`, as a shell would split them
    exit_code: int = 0
    typed: str = ""  # in the terminal chat or an editor; in the console too, if it has no page for this
    page: Request | None = None  # what a page of the console asks
    mcp: Request | None = None
    tool: Request | None = None  # the model's call
    is_query: bool = True  # False for long work, to which the command line's target does not apply


CONVERSATION = (
    Job(name="message", says="Done", words=f"ask '{QUERY}'", typed=QUERY),
    Job(
        name="recall",
        says="cooling valve",
        words=f"ctl memory search '{QUERY}'",
        typed=f"/recall {QUERY}",
        page=Request("memory find", {"query": QUERY}),
        mcp=Request("recall", {"query": QUERY}),
        tool=Request("query", {"text": QUERY}),
    ),
    Job(
        name="remember",
        says="[0-9a-f]{8}",
        words="ctl memory add 'Meter {it} was read.'",
        typed="/remember Meter {it} was read.",
        mcp=Request("remember", {"text": "Meter {it} was read."}),
        tool=Request("remember", {"text": "Meter {it} was read."}),
    ),
    Job(
        name="ask",
        says="(?i)true",
        words=f"ctl reason ask '{QUESTION}'",
        typed=f"/ask {QUESTION}",
        page=Request("reason prove", {"statement": QUESTION}),
        mcp=Request("ask", {"statement": QUESTION}),
        tool=Request("ask", {"statement": QUESTION}),
    ),
    Job(
        name="believe",
        says=r"\bb\d+",
        words="ctl reason believe '(--> m{it} meter)'",
        typed="/believe (--> m{it} meter)",
        mcp=Request("believe", {"statement": "(--> m{it} meter)"}),
        tool=Request("believe", {"statement": "(--> m{it} meter)"}),
    ),
    Job(name="status", says="beliefs", words="ctl status", typed="/status", page=Request("status")),
)

HOST_AND_RULES = (
    Job(name="health", says="pumps", words="ctl health", typed="/health", page=Request("health")),
    Job(
        name="view of the host",
        says="load",
        words="ctl host summary",
        typed="/host summary",
        page=Request("host view", {"view": "summary"}),
        tool=Request("host", {"view": "summary"}),
    ),
    Job(
        name="audit",
        says="degrees",
        words="ctl audit pumps",
        exit_code=3,
        typed="/audit pumps",
        page=Request("packs show", {"name": "pumps"}),
        tool=Request("audit", {"pack": "pumps"}),
        is_query=False,
    ),
    Job(
        name="check a watch",
        says="degrees",
        prepare=Plant.new_readings_table,
        words="ctl watch check {it}",
        page=Request("watch check", {"name": "{it}"}),
        is_query=False,
    ),
    Job(name="findings", says="degrees", words="ctl watch findings", typed="/findings", page=Request("watch findings")),
    Job(
        name="approve a runbook",
        says="greet",
        prepare=Plant.new_approval,
        words="ctl approvals approve {it}",
        typed="/approve {it}",
    ),
    Job(
        name="runbook on proof",
        says="cooled",
        words="ctl runbook run cool",
        tool=Request("runbook", {"name": "cool"}),
        is_query=False,
    ),
    Job(name="runbooks' history", says="greet|cool", words="ctl runbook history", page=Request("runbook history")),
)

DOCUMENTS = (
    Job(
        name="import a PDF",
        says="added",
        prepare=Plant.new_manual,
        words="ctl memory import {it}",
        is_query=False,
    ),
    Job(
        name="list documents",
        says="manual-3",
        words="ctl documents list",
        typed="/documents",
        page=Request("documents list"),
        tool=Request("documents"),
    ),
    Job(
        name="search documents",
        says="Nm",
        words="ctl memory search 'flange torque' --within manuals",
        page=Request("memory find", {"query": "flange torque", "within": "manuals"}),
        tool=Request("query", {"text": "flange torque", "within": "manuals"}),
    ),
    Job(
        name="read a page",
        says="62 Nm",
        words="ctl documents read manual-3.pdf --page 2",
        page=Request("documents read", {"name": "manual-3.pdf", "page": 2}),
        tool=Request("documents", {"name": "manual-3.pdf", "page": 2}),
    ),
    Job(name="check a citation", says="Tighten", words=f"ctl documents check '{CITING}'"),
)

BELIEFS_AND_ORDERS = (
    Job(
        name="MeTTa: a match",
        says="p3",
        words=f"ctl reason metta '{MATCH}'",
        typed=f"/metta {MATCH}",
        tool=Request("metta", {"expr": MATCH}),
    ),
    Job(name="MeTTa: a file", says="summed", words="ctl reason run {plant}/sum.metta", is_query=False),
    Job(name="readings", says="stuck", words="ctl reason readings", typed="/confirm", page=Request("reason readings")),
    Job(
        name="confirm a reading",
        says="(?i)confirmed",
        prepare=Plant.new_reading,
        words="ctl reason confirm {it}",
        typed="/confirm {it}",
        page=Request("reason confirm", {"ids": ["{it}"]}),
    ),
    Job(name="standing orders", says="Shift", words="ctl orders list", typed="/orders", page=Request("orders list")),
    Job(
        name="reword an order",
        says="in hall",
        words="ctl orders edit 1 'Wear a helmet in hall {it}.'",
        typed="/reword 1 Wear a helmet in hall {it}.",
        page=Request("orders edit", {"id": 1, "text": "Wear a helmet in hall {it}."}),
    ),
)

WORKSPACE = (
    Job(
        name="read a file",
        says="step_",
        prepare=Plant.new_source_file,
        tool=Request("read-file", {"path": "{it}", "start": 500, "end": 600}),
    ),
    Job(name="read a PDF", says="150 Nm", tool=Request("read-file", {"path": "handbook.pdf", "page": 90})),
    Job(
        name="edit a file",
        says="1 replaced",
        prepare=Plant.new_source_file,
        tool=Request("edit-file", {"path": "{it}", "old": "LIMIT = 1", "new": "LIMIT = 2"}),
    ),
    Job(name="search files", says="part", tool=Request("search-files", {"pattern": "Shift 7 cleaned the boiler"})),
    Job(name="shell", says="readings.csv", tool=Request("shell", {"command": "ls"})),
    Job(
        name="chart",
        says="charts/",
        tool=Request("chart", {"table": "readings.csv", "x": "at", "y": ["heat"], "kind": "scatter"}),
    ),
    Job(
        name="background processes",
        says="seq",
        words="ctl processes list",
        typed="/processes",
        page=Request("processes list"),
    ),
    Job(
        name="a process's output",
        says="9999",
        prepare=Plant.a_process,
        words="ctl processes output {it}",
        page=Request("processes output", {"id": "{it}"}),
    ),
    Job(name="start a process", says="Started", tool=Request("shell", {"command": "sleep 3600", "background": True})),
)

HISTORY = (
    Job(name="message in a long conversation", says="Done", page=Request("chat send", {"text": QUERY})),
    Job(
        name="the record",
        says="owner",
        prepare=Plant.the_console_session,
        words="ctl sessions show {it}",
        page=Request("chat record", {"session": "{it}"}),
    ),
    Job(name="the journal", says="action", words="ctl journal show", page=Request("journal list")),
    Job(name="`trace summary`", says="(?i)iterations", words="ctl trace summary"),
    Job(
        name="forget",
        says="forgotten",
        prepare=Plant.new_note,
        words="ctl memory forget {it}",
        typed="/forget {it}",
        page=Request("memory erase", {"what": "{it}"}),
        tool=Request("forget", {"text": "{it}"}),
        is_query=False,
    ),
)

FURTHER_JOBS = (*HOST_AND_RULES, *DOCUMENTS, *BELIEFS_AND_ORDERS, *WORKSPACE, *HISTORY)
