"""One run of a program. Each thing that it asks for is answered here, so this is all that it can reach."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import TYPE_CHECKING

from appliance.base.errors import OmegaError, did_you_mean
from appliance.base.text import one_line
from appliance.logic import atoms, display
from appliance.logic.metta import source
from appliance.logic.metta.engine import Engine, Running
from appliance.logic.metta.files import Files
from appliance.logic.metta.rules import STEPS, Rules, is_plain_step
from appliance.logic.metta.source import Form
from appliance.logic.reasoner import Reasoner
from appliance.logic.records import Conclusions, Output, Printed, Tested, Values

if TYPE_CHECKING:
    from appliance.logic.metta.spaces import Spaces  # with the store, which `reason run` does without

MAX_RESULTS = 1000
MAX_OUTPUT_CHARS = 1_000_000


class Evaluation:
    """Without `spaces` a program has no stored beliefs, and without `files` it imports nothing."""

    def __init__(self, engine: Engine, reasoner: Reasoner, spaces: "Spaces | None" = None, files: Files | None = None):
        self._engine = engine
        self._rules = Rules(reasoner)
        self._spaces = spaces
        self._files = files

    async def run_file(self, forms: Sequence[Form]) -> AsyncGenerator[Output, None]:
        """Yield a program's output as it comes. All its spaces are its own, and the engine ends with it."""
        async with self._engine.program(is_last=True) as program:
            async for output in self._outputs(program, await program.start(forms, with_beliefs=False)):
                yield output

    async def run(self, text: str) -> Conclusions | Values:
        """Return the conclusions of a step, or the values of anything else that was typed."""
        forms = source.read_typed(text)
        expression = forms[0].atom
        if len(forms) == 1 and is_plain_step(expression):
            values = Values(results=[atoms.show(result) for result in await self._rules.apply(expression)])
        else:
            values = await self._collect(forms)
        is_step = len(forms) == 1 and expression[0] in STEPS
        if is_step and (conclusions := self._rules.as_conclusions(values["results"])):
            return conclusions
        return values

    async def _collect(self, forms: list[Form]) -> Values:
        if self._spaces:
            forms = self._spaces.kept() + forms
        results: list[str] = []
        printed: list[str] = []
        async with self._engine.program() as program:
            first = await program.start(forms, with_beliefs=True)
            async with aclosing(self._outputs(program, first)) as outputs:
                async for output in outputs:
                    if "results" in output:
                        results += output["results"]
                    elif "passed" in output:
                        printed.append(display.format_output(output))
                    else:
                        printed.append(output["line"])
                    _check_size(results + printed)
        if printed:
            return Values(results=results, printed=printed)
        return Values(results=results)

    async def _outputs(self, program: Running, request: list[str]) -> AsyncGenerator[Output, None]:
        while request != ["end"]:
            answer: Sequence[object] = []
            match request:
                case ["results", *results]:
                    yield Values(results=results)
                case ["print", line]:
                    yield Printed(line=line)
                case ["test", passed, actual, expected]:
                    yield Tested(passed=passed == "True", actual=actual, expected=expected)
                case _:
                    answer = await self._answer(request)
            request = await program.resume(answer)

    async def _answer(self, request: list[str]) -> Sequence[object]:
        match request:
            case ["rules", expression]:
                return await self._rules.apply(atoms.parse(expression))
            case ["parse", text]:
                return [atoms.parse(text)]
            case ["import", space, name]:
                return await self._require_files().enter(space, atoms.parse(name))
            case ["imported"]:
                self._require_files().leave()
                return []
            case ["match", space, pattern]:
                return await self._require_spaces().match(space, atoms.parse(pattern))
            case ["add", space, belief]:
                return [self._require_spaces().add(space, atoms.parse(belief))]
            case ["remove", space, belief]:
                return [self._require_spaces().remove(space, atoms.parse(belief))]
            case ["keep", space, definition]:
                return [str(self._require_spaces().keep(space, atoms.parse(definition)))]
            case ["drop", space, pattern]:
                return [self._require_spaces().drop(space, atoms.parse(pattern))]
            case ["unknown", name, *known]:
                name = one_line(name, 40)
                raise OmegaError(
                    f"There is no function {name}.{did_you_mean(name, known)} There are: {' '.join(known)}"
                )
        raise OmegaError(f"A program cannot ask for {one_line(request[0], 40)}.")

    def _require_spaces(self) -> "Spaces":
        if not self._spaces:
            raise OmegaError("Spaces live in the service. Use `reason metta` for this expression.")
        return self._spaces

    def _require_files(self) -> Files:
        if not self._files:
            raise OmegaError("No file can be imported here. Use `omegaclaw-ctl reason run FILE`.")
        return self._files


def _check_size(lines: list[str]) -> None:
    if len(lines) > MAX_RESULTS:
        raise OmegaError(f"A program has at most {MAX_RESULTS} results and printed lines. Narrow its patterns.")
    if sum(map(len, lines)) > MAX_OUTPUT_CHARS:
        raise OmegaError(f"A program's output has at most {MAX_OUTPUT_CHARS} characters.")
