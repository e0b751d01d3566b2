"""The supervisor's side of the embedder: keeps the vectors and their index up with the notes."""

import asyncio
import base64
import logging
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from appliance.base.errors import OmegaError
from appliance.base.paths import Home
from appliance.memory import model_files
from appliance.memory.installed_models import InstalledModels
from appliance.memory.model_files import TextRole
from appliance.memory.vector_log import SavedIndex, VectorLog
from appliance.sandbox.box import Sandbox
from appliance.sandbox.job import Job
from appliance.sandbox.worker import Link, Worker

if TYPE_CHECKING:  # It loads aiohttp.
    from appliance.memory.remote import RemoteModel

DEADLINE = 120.0
PATIENCE = 2.0  # seconds from the start of catching up for which a search waits; after that it is partial
LONG_BACKLOG = 200  # notes with no vector, for which it does not wait at all
RECOUNT_SECONDS = 0.1  # An import may make the backlog long meanwhile.

# The work of one request. These are small, so that a query never waits long behind one.
EMBED_ROWS = 32
EMBED_CHARS = 2000
REPLAY_ROWS = 100

# Vectors that the saved index may lack.
SAVE_AFTER = 200
SAVE_WHILE_BEHIND = 20_000

# The tokenizer of a model for one language is smaller than this.
MULTILINGUAL_TOKENIZER_BYTES = 5_000_000

_ENVIRONMENT = {
    **model_files.NO_TELEMETRY,
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}

log = logging.getLogger(__name__)


class Embedder:
    """Finds notes by meaning, and compares texts. It writes nothing, and starts no worker, until it is used."""

    def __init__(
        self, vectors: VectorLog, sandbox: Sandbox, home: Home, models: InstalledModels, remote: "RemoteModel | None"
    ):
        """With a `remote` model the vectors come from that, and the worker only holds their index."""
        self._vectors = vectors
        self._sandbox = sandbox
        self._models = models
        self._remote = remote
        self._models_folder = model_files.models_folder(home)
        self._index_file = model_files.index_file(home)
        self._worker: Worker | None = None
        self._model = ""
        self._catching_up: asyncio.Task[None] | None = None
        self._catching_up_since = 0.0
        self._problem = ""  # why catching up last failed
        # Positions in the log of vectors: how far the worker's index reaches, and how far its saved file does.
        self._indexed = 0
        self._saved = 0

    @property
    def model(self) -> str:
        """The name of the model in use, which is recorded with each vector."""
        if self._remote:
            return self._remote.name
        if not self._model:
            self._model = model_files.read_recipe(self._models.chosen()).identity
        return self._model

    @property
    def is_remote(self) -> bool:
        """Whether a server makes the vectors, and no local model is used."""
        return self._remote is not None

    def is_multilingual(self) -> bool:
        """Return whether the model knows languages other than English."""
        if self._remote:
            return True
        tokenizer = self._models.chosen() / "tokenizer.json"
        return tokenizer.exists() and tokenizer.stat().st_size > MULTILINGUAL_TOKENIZER_BYTES

    async def nearest(self, query: str, limit: int, among: list[int] | None = None) -> dict[int, float]:
        """Return the cosines of the notes that are nearest in meaning, by id, the nearest first."""
        async with self._get_worker().link() as link:
            if self._remote:
                (vector,) = await self._remote.embed([query])
                pairs = await link.call("nearest", limit=limit, among=among, vector=vector)
            else:
                pairs = await link.call("nearest", limit=limit, among=among, text=query)
        return dict(pairs)

    async def similarities(self, query: str, texts: list[str]) -> list[float]:
        """Return each text's cosine with the query: about 0 for unrelated texts, and above 0.35 for related ones."""
        if not texts:
            return []
        async with self._get_worker().link() as link:
            (vector,) = await self._embed(link, [query], "query")
            others = await self._embed(link, texts, "passage")
            cosines: list[float] = await link.call("compare", vector=vector, others=others)
        return cosines

    async def measure_centres(self, model: Path) -> dict[TextRole, list[float]]:
        """Run the model in a folder, in the sandbox, and return the mean of its vectors for unrelated texts."""
        centres: dict[TextRole, list[float]] = await self._get_worker().call("centres", model=str(model))
        return centres

    def catch_up(self) -> asyncio.Task[None]:
        """Index in the background all that is not indexed yet, and return that task."""
        if not self._catching_up or self._catching_up.done():
            self._catching_up = asyncio.create_task(self._work_off_backlog())
            self._catching_up_since = time.monotonic()
        return self._catching_up

    async def resume(self) -> None:
        """Embed the notes that a change of model, or an import that was cut short, has left without a vector."""
        self._drop_vectors_of_other_model()
        if self._vectors.unembedded(1):
            await self.catch_up()

    async def follow(self) -> None:
        """Index what was just stored. The next search waits for it."""
        if self._get_worker().running:
            self.catch_up()
            return
        with suppress(OmegaError):  # A service whose worker is cold may soon leave, so this waits.
            await self.settle()

    async def settle(self) -> str:
        """Wait out a short backlog. Return why search by meaning is still incomplete, or "" if it is not."""
        async with self._get_worker().link():
            left = self._backlog()
            if not left:
                return ""
            task = self.catch_up()
            deadline = self._catching_up_since + PATIENCE
            while not task.done() and time.monotonic() < deadline and not self._vectors.lacks_over(LONG_BACKLOG):
                await asyncio.wait([task], timeout=RECOUNT_SECONDS)
                left = self._backlog()
        if not left:
            return ""
        return self._problem or f"Notes still to index: {left}. `memory reindex` finishes that."

    async def wait(self, seconds: float) -> int:
        """Catch up for at most so long, and return how many notes search by meaning cannot find yet."""
        async with self._get_worker().link():
            done, _ = await asyncio.wait([self.catch_up()], timeout=seconds)
        if done and self._problem:
            raise OmegaError(self._problem)
        return self._backlog()

    async def purge(self) -> None:
        """Leave no vector of a deleted note in the saved index."""
        worker = self._get_worker()
        with suppress(OmegaError):
            await self.settle()
        self._index_file.unlink(missing_ok=True)
        if worker.running and not self._backlog():
            async with worker.link() as link:
                await self._save(link)
        else:  # The worker's memory may still hold them, so it must not be saved: the index is built anew.
            await self.restart()

    async def restart(self) -> None:
        """Take up the model that is chosen now, with an empty index."""
        await self._stop_catching_up()
        if self._worker:
            self._worker.stop()
        self._index_file.unlink(missing_ok=True)
        self._indexed = 0
        self._saved = 0
        self._model = ""
        self._drop_vectors_of_other_model()

    async def close(self) -> None:
        """Stop indexing, and save the index if its file is far behind."""
        await self._stop_catching_up()
        if self._worker and self._worker.running and self._unsaved() >= SAVE_AFTER:
            with suppress(OmegaError):
                async with self._worker.link() as link:
                    await self._save(link)
        if self._remote:
            await self._remote.close()

    def _get_worker(self) -> Worker:
        """Return the worker. The first call makes its folders, and checks that the vectors are this model's."""
        if self._worker:
            return self._worker
        self._index_file.parent.mkdir(parents=True, exist_ok=True)
        self._models_folder.mkdir(parents=True, exist_ok=True)
        self._drop_vectors_of_other_model()
        job = Job(
            "embedder",
            module="appliance.memory.worker",
            read=(str(self._models_folder),),
            write=(str(self._index_file.parent),),
            env=_ENVIRONMENT,
            memory=16 << 30,
            file_size=16 << 30,
            needs_landlock=False,
        )
        self._worker = self._sandbox.worker(job, DEADLINE, self._open)
        return self._worker

    def _drop_vectors_of_other_model(self) -> None:
        stored_model = self._vectors.model()
        if stored_model and stored_model != self.model:
            self._vectors.clear()
            self._index_file.unlink(missing_ok=True)

    async def _open(self, link: Link) -> None:
        """Have a new worker load the model, and the saved index if that is this model's."""
        model_folder = ""
        if not self._remote:
            model_folder = str(self._models.chosen())
        saved = self._vectors.saved_index()
        saved_file = None
        if saved and saved["model"] == self.model:
            saved_file = saved["file"]
        loaded = await link.call("open", model=model_folder, index=str(self._index_file), saved=saved_file)
        self._saved = 0
        if saved and loaded:
            self._saved = saved["last"]
        self._indexed = self._saved

    def _backlog(self) -> int:
        return self._vectors.backlog_after(self._indexed)

    def _unsaved(self) -> int:
        return self._indexed - self._saved

    async def _work_off_backlog(self) -> None:
        self._problem = ""
        try:
            async with self._get_worker().link() as link:
                self._catching_up_since = time.monotonic()
                while await self._replay_next(link) or await self._embed_next(link):
                    if self._unsaved() >= SAVE_WHILE_BEHIND:
                        await self._save(link)
                if self._unsaved() >= SAVE_AFTER:
                    await self._save(link)
        except Exception as error:
            self._problem = str(error)
            log.warning("notes could not be indexed by meaning: %s", error)

    async def _replay_next(self, link: Link) -> bool:
        """Give the worker's index the next entries of the log. Return whether there were any."""
        entries = self._vectors.entries_after(self._indexed, REPLAY_ROWS)
        if not entries:
            return False
        rows = [(entry.note_id, base64.b64encode(entry.vector or b"").decode()) for entry in entries]
        await link.call("replay", rows=rows)
        self._indexed = entries[-1].position
        return True

    async def _embed_next(self, link: Link) -> bool:
        """Add the vectors of the next notes to the log. Return whether there were any."""
        notes = self._vectors.unembedded(EMBED_ROWS)
        if not notes:
            return False
        if not self._remote:
            while len(notes) > 1 and sum(len(note.text) for note in notes) > EMBED_CHARS:
                notes.pop()
        encoded = await self._embed(link, [note.text for note in notes], "passage")
        vectors = {note.note_id: base64.b64decode(vector) for note, vector in zip(notes, encoded, strict=True)}
        self._vectors.add(self.model, vectors)
        return True

    async def _embed(self, link: Link, texts: list[str], role: TextRole) -> list[str]:
        """Return each text's vector, as base64 of float16."""
        if self._remote:
            return await self._remote.embed(texts)
        vectors: list[str] = await link.call("embed", texts=texts, role=role)
        return vectors

    async def _save(self, link: Link) -> None:
        position = self._indexed
        file = await link.call("save")
        self._vectors.set_saved_index(SavedIndex(model=self.model, last=position, file=file))
        self._saved = position

    async def _stop_catching_up(self) -> None:
        if self._catching_up:
            self._catching_up.cancel()
            await asyncio.wait([self._catching_up])
