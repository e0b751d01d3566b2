"""Evaluates MeTTa in a client, with confined workers of its own and no service."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from appliance.base.config import Config
from appliance.base.errors import OmegaError
from appliance.base.inputs import read_text
from appliance.logic.metta import source
from appliance.logic.metta.engine import Budget, Engine
from appliance.logic.metta.evaluation import Evaluation
from appliance.logic.metta.files import Files, read_as_operator
from appliance.logic.reasoner import Reasoner
from appliance.logic.records import Conclusions, Failure, Output, Values
from appliance.logic.settings import DEADLINE
from appliance.sandbox.box import Sandbox
from appliance.sandbox.process import Spawner


def evaluate(config: Config, batches: Iterable[list[str]]) -> Iterator[Conclusions | Values | Failure]:
    """Yield the outcome of each MeTTa expression."""
    with own_sandbox(config) as (sandbox, runner):
        reasoner = Reasoner(sandbox, config[DEADLINE])
        engine = Engine(sandbox, Budget.of_settings(config))
        for batch in batches:
            # Plain steps are the common case, and go to the reasoner together.
            steps = runner.run(reasoner.evaluate(batch))
            for expression, step in zip(batch, steps, strict=True):
                if "error" in step:
                    yield runner.run(_evaluate_in_full(Evaluation(engine, reasoner), expression))
                else:
                    yield step


def run(config: Config, file: str, budget: Budget, libraries: list[Path]) -> Iterator[Output]:
    """Yield the output of a MeTTa program as it comes."""
    forms = source.read_file(read_text(file), file)
    files = Files(Path(file).absolute().parent, read_as_operator, libraries)
    with own_sandbox(config) as (sandbox, runner):
        evaluation = Evaluation(Engine(sandbox, budget), Reasoner(sandbox, config[DEADLINE]), files=files)
        outputs = evaluation.run_file(forms)
        while output := runner.run(_next(outputs)):
            yield output


async def _next(outputs: AsyncIterator[Output]) -> Output | None:
    return await anext(outputs, None)


async def _evaluate_in_full(evaluation: Evaluation, expression: str) -> Conclusions | Values | Failure:
    try:
        return await evaluation.run(expression)
    except OmegaError as error:
        return Failure(error=str(error))


@contextmanager
def own_sandbox(config: Config) -> Iterator[tuple[Sandbox, asyncio.Runner]]:
    """Give a sandbox that needs no service, and the event loop for its workers."""
    with (
        closing(Spawner()) as spawner,
        asyncio.Runner() as runner,
        closing(Sandbox(config, spawner)) as sandbox,
    ):
        yield sandbox, runner
