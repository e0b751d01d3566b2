// Calls the service's commands.

const KEY = "omegaclaw-key";

/** The service has looked at the request, and said no. */
export class Refused extends Error {}

/** No answer came, so nothing is known. */
export class Unreachable extends Error {
  constructor() {
    super("The service does not answer.");
  }
}

/** Signing in leaves the key in the address. Moves it to this origin's own storage. */
export function takeKeyFromAddress() {
  if (location.hash.startsWith("#key=")) {
    localStorage.setItem(KEY, location.hash.slice("#key=".length));
    history.replaceState(null, "", "/");
  }
}

function throwUnreachable() {
  throw new Unreachable();
}

async function post(path, body, signal) {
  const headers = {
    Authorization: `Bearer ${localStorage.getItem(KEY)}`,
    "Content-Type": "application/json",
  };
  const request = { method: "POST", headers, body: JSON.stringify(body), signal };
  const response = await fetch(path, request).catch(throwUnreachable);
  if (!response.ok) {
    throw new Error(await response.text());
  }
  return response;
}

async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  while (true) {
    const chunk = await reader.read().catch(throwUnreachable);
    if (chunk.done) {
      return;
    }
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    yield* lines;
  }
}

/** Yields a command's results as they come. `signal` hangs up, which stops no command but `chat follow`. */
export async function* stream(command, args = {}, signal = null) {
  const response = await post("/command", { command, args }, signal);
  for await (const line of linesOf(response)) {
    const result = JSON.parse(line);
    if (result.error) {
      throw new Refused(result.error);
    }
    yield result;
  }
}

/** Returns a command's last result. A result with `ok: false` is returned too: the caller must say why. */
export async function call(command, args = {}, signal = null) {
  let last = null;
  for await (const result of stream(command, args, signal)) {
    last = result;
  }
  if (!last) {
    throw new Unreachable();
  }
  return last;
}

export async function signOut() {
  await post("/sign-out", {});
  localStorage.removeItem(KEY);
  location.replace("/");
}
