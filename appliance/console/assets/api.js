// Calls the service's commands.

const KEY = "omegaclaw-key";

// Signing in leaves the key in the address, from where it moves to this origin's own storage.
if (location.hash.startsWith("#key=")) {
  localStorage.setItem(KEY, location.hash.slice("#key=".length));
  history.replaceState(null, "", "/");
}

function unreachable() {
  throw new Error("The service does not answer.");
}

async function post(path, body) {
  const headers = { Authorization: `Bearer ${localStorage.getItem(KEY)}`, "Content-Type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) }).catch(unreachable);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function* stream(command, args = {}) {
  const reader = (await post("/command", { command, args })).body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; !(chunk = await reader.read().catch(unreachable)).done;) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    for (const result of lines.map((line) => JSON.parse(line))) {
      if (result.error) throw new Error(result.error);
      yield result;
    }
  }
}

export async function all(command, args) {
  const results = [];
  for await (const result of stream(command, args)) results.push(result);
  return results;
}

export const call = async (command, args) => (await all(command, args))[0];

export async function signOut() {
  await post("/sign-out", {});
  localStorage.removeItem(KEY);
  location.replace("/");
}
