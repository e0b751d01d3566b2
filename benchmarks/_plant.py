"""A home that has been in use at a plant, with some of everything that the product keeps."""

import itertools
import random
import re
import time

from appliance.core.message import CONSOLE
from benchmarks import _memories
from tests.harness import call, pdf, write

THINGS = ("cooling valve", "feed pump", "boiler", "compressor", "door sensor", "backup drive", "label printer")
DEEDS = ("checked", "replaced", "cleaned", "reported a fault in", "ordered parts for", "restarted")
PAGES = 5  # of a manual

MANIFEST = """
about: Pumps
tables:
  reading: {{file: {table}, columns: {{pump: text, hall: text, heat: number, at: time}}}}
findings:
  hot: "{{1}} is at {{2}} degrees"
"""
RULES = """
usual(Hall, Mean) :- reading{hall: Hall}, Mean is avg(Heat, reading{hall: Hall, heat: Heat}).
hot(Pump, Heat) :- reading{pump: Pump, hall: Hall, heat: Heat}, usual(Hall, Mean), Heat > Mean + 25.
"""
RUNBOOKS = """
greet: {run: [echo, greeted], at_most: 1000/h}
cool: {run: [echo, cooled], when: pumps.hot, approval: proof, at_most: 1000/h}
"""


class Plant:
    """`size` is the number of notes, beliefs, earlier turns and rows of the table. The rest is in proportion."""

    def __init__(self, omega, size):
        self.omega = omega
        self.size = size
        self.folder = omega.home.parent / "plant"
        self._chance = random.Random(size)
        self._numbers = itertools.count(1)

    def fill(self):
        """Fill the home, and leave no service running."""
        self._write_files()
        self.omega.ctl("grant", "read", self.folder)
        self.omega.start()
        self._add_notes_and_turns()
        self.add_beliefs()
        self.omega.ctl("memory", "import", self.folder / "manuals")
        self.omega.ctl("packs", "install", self.folder / "pumps")
        self.call("watch add", pack="pumps", every="1h")
        for _ in range(self.size // 250):
            self.call("orders add", text=self._sentence())
        for _ in range(self.size // 50):
            self.new_reading()
        for _ in range(self.size // 100):
            self.call("runbook approve", id=self.new_approval())
        self.omega.stop()

    def warm_up(self):
        """Give a running service its background processes, and the console a conversation to show."""
        for _ in range(self.size // 1000):
            self.talk("Count.", call("shell", command="seq 10000; sleep 3600", background=True))
        with self.omega.client() as client:
            for _ in range(self.size // 20):
                self.omega.model.will(f"**{self._sentence()}**\n\n- {self._sentence()}\n- `{self._sentence()}`")
                list(client.request("chat send", {"text": self._sentence()}, CONSOLE))

    def call(self, command, /, **arguments):
        with self.omega.client() as client:
            return client.call(command, **arguments)

    def talk(self, text, *answers):
        """Have the model give these answers in a new conversation, and return the results of its calls."""
        self.omega.model.will(*answers, "Done.")
        with self.omega.client() as client:
            events = list(client.request("chat send", {"text": text}, f"script:{self.new_number()}"))
        assert events[-1]["outcome"] == "replied", events
        return self.omega.model.results

    def new_number(self):
        return next(self._numbers)

    def new_note(self):
        """Add a note that the model may forget with no approval, and return its id."""
        self.call("policy untaint")
        return self.call("memory add", text=f"The code of locker {self.new_number()} is behind the picture.")["id"]

    def new_approval(self):
        return self.call("runbook start", name="greet", args={})["approval"]

    def new_reading(self):
        """Have the model read a belief out of a message, and return its id."""
        meter = f"gauge{self.new_number()}"

        def believe(request):
            evidence = re.search(r"^\[(e\d+)\] ", request["messages"][-1]["content"], re.MULTILINE)[1]
            return call("believe", statement=f"(--> {meter} stuck)", evidence=evidence, quote=f"{meter} is stuck.")

        (result,) = self.talk(f"{meter} is stuck.", believe)
        return re.search(r"\bb\d+\b", result)[0]

    def new_manual(self):
        """Write a manual of a page for each hundred notes, and return its path."""
        path = self.folder / f"new-manual-{self.new_number()}.pdf"
        path.write_bytes(self._manual(self.size // 100))
        return path

    def new_source_file(self):
        """Write a file of a line for each note, and return its name."""
        write(self.omega.workspace, {"long.py": self._source(self.size) + "LIMIT = 1\n"})
        return "long.py"

    def new_readings_table(self):
        """Change every hot pump's heat, and return the watch's name."""
        write(self.folder, {"next.csv": self._table()})
        (self.folder / "next.csv").replace(self.folder / "readings.csv")
        return "pumps"

    def a_process(self):
        return self.call("processes list")["processes"][0]["id"]

    def the_console_session(self):
        with self.omega.client() as client:
            (page,) = client.request("chat record", {"limit": 1}, CONSOLE)
        return page["session"]

    def _write_files(self):
        self.folder.mkdir()
        self.new_readings_table()
        manifest = MANIFEST.format(table=self.folder / "readings.csv")
        write(self.folder / "pumps", {"pack.yaml": manifest, "rules.dl": RULES})
        (self.folder / "manuals").mkdir()
        for number in range(self.size // 100):
            (self.folder / "manuals" / f"manual-{number}.pdf").write_bytes(self._manual(PAGES))
        program = f"(= (sum $n) (if (== $n 0) 0 (+ $n (sum (- $n 1)))))\n!(if (> (sum {self.size}) 0) summed no)\n"
        write(self.folder, {"sum.metta": program})
        write(self.omega.config, {"runbooks.yaml": RUNBOOKS})
        write(self.omega.workspace, {"readings.csv": self._table()})
        (self.omega.workspace / "handbook.pdf").write_bytes(self._manual(self.size // 10))
        for number in range(self.size // 10):
            write(self.omega.workspace / f"src/{number // 20}", {f"part{number}.py": self._source(100)})

    def _add_notes_and_turns(self):
        notes = [self._sentence() for _ in range(self.size)]
        rows = ({"id": f"n{number}", "document": note} for number, note in enumerate(notes))
        self.omega.ctl("memory", "import", _memories.write(self.folder / "notes.jsonl", rows))
        stamps = {"ts": time.strftime("%Y-%m-%d %H:%M:%S"), "session_id": "long", "phase": "iteration_start"}
        steps = (stamps | {"trace_id": number, "input_body": note} for number, note in enumerate(notes))
        self.omega.ctl("sessions", "ingest", _memories.write(self.folder / "trace.jsonl", steps))

    def add_beliefs(self):
        terms = ["(--> a p0)", "(--> p0 p1)", "(--> p1 p2)", "(--> p2 p3)"]
        terms += [f"(--> x{number} x{self._chance.randrange(self.size)}k)" for number in range(self.size - len(terms))]
        write(self.folder, {"beliefs.metta": "".join(f"({term} (stv 1 0.9))\n" for term in terms)})
        self.omega.ctl("reason", "import", self.folder / "beliefs.metta")

    def _sentence(self):
        shift = self._chance.randrange(40)
        return f"Shift {shift} {self._chance.choice(DEEDS)} the {self._chance.choice(THINGS)} {self.new_number()}."

    def _manual(self, pages):
        texts = []
        for page in range(1, pages + 1):
            lines = [f"Tighten the flange bolts to {60 + page} Nm.", *(self._sentence() for _ in range(6))]
            texts.append("\n".join(lines))
        return pdf(*texts)

    def _source(self, lines):
        return "".join(f"step_{self.new_number()} = {self._sentence()!r}\n" for _ in range(lines))

    def _table(self):
        """One pump in twenty is hot."""
        lines = ["pump,hall,heat,at"]
        for number in range(self.size):
            heat = self._chance.uniform(50, 70)
            if number % 20 == 0:
                heat += 50
            lines.append(f"p{number},hall {number % 7},{heat:.1f},2026-03-{1 + number % 28:02} 08:{number % 60:02}")
        return "\n".join(lines) + "\n"
