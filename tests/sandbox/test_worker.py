"""A worker's life, with a real spawner."""

import asyncio
import gc
import weakref
from contextlib import closing

from appliance import app
from appliance.base.paths import Home
from appliance.memory.model_files import NO_TELEMETRY
from appliance.sandbox.job import Job
from appliance.sandbox.process import Spawner


def test_nothing_holds_a_worker_that_was_stopped(omega):
    home = Home(omega.config, omega.state, omega.workspace)
    home.create()

    async def use_once(store, spawner):
        agent = app.build(app.load_config(home, environ={}), store, spawner)
        job = Job("embedder", module="appliance.memory.worker", env=NO_TELEMETRY)
        worker = agent.core.sandbox.worker(job, deadline=60)
        assert await worker.call("open", model="", index="none", saved=None) is False
        worker.stop()
        reference = weakref.ref(worker)
        del worker
        gc.collect()
        is_held = reference() is not None
        await agent.close()
        return is_held

    with closing(Spawner()) as spawner, closing(app.open_store(home)) as store:
        assert not asyncio.run(use_once(store, spawner))
