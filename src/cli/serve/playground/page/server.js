// Asking the server, which keeps nothing from one request to the next.

export const access = { isNeeded: false, token: "" };

// A browser that blocks storage throws here. The token then lasts until the page is left.
try {
  access.token = sessionStorage.getItem("token") ?? "";
} catch {}

export function setToken(token) {
  access.token = token;
  try {
    sessionStorage.setItem("token", token);
  } catch {}
}

/** Gives the answer, or throws an error whose message is for the user. */
export async function ask(body, signal) {
  const token = access.token.trim().replace(/[^ -~]/g, "?");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  // Chromium sends a large body several times faster as a blob of bytes than as a string.
  const blob = new Blob([new TextEncoder().encode(body)]);
  const passing = (message) => Object.assign(new Error(message), { mayPass: true });
  const response = await fetch("api/playground", { method: "POST", headers, body: blob, signal }).catch((cause) => {
    throw passing(`The server did not answer: ${cause.message}.`);
  });
  // A proxy's own answer is seldom JSON.
  const answer = await response.json().catch(() => null);
  if (response.status === 401) {
    access.isNeeded = true;
    throw new Error(token ? "The token is wrong: the server does not accept it." : "This server needs its token. Enter it at the top.");
  }
  if (response.ok && answer) return answer;
  const message = answer?.message ?? `The server did not answer: the reply had the status ${response.status}, and did not come from hognose.`;
  throw response.status >= 500 || response.ok ? passing(message) : new Error(message);
}

/** A run that has taken this many milliseconds is given up for a newer one. */
const PATIENCE = 250;
const RETRY_DELAY = 2000;

/** Makes a function that asks about the latest state. One request is under way at a time, and only the last answer counts. */
export function asker(makeBody, take) {
  let [running, isStale, retry] = [null, false, null];
  return async function request() {
    clearTimeout(retry);
    if (running) {
      const { controller, started } = running;
      isStale = true;
      return void setTimeout(() => controller.abort(), started + PATIENCE - performance.now());
    }
    running = { controller: new AbortController(), started: performance.now() };
    function failure({ message, mayPass }) {
      if (mayPass) retry = setTimeout(request, RETRY_DELAY);
      return { problems: [{ severity: "error", message, help: mayPass && "The page keeps trying, and your work is safe." }] };
    }
    const answer = await ask(makeBody(), running.controller.signal).catch(failure);
    running = null;
    if (!isStale) return take(answer);
    isStale = false;
    request();
  };
}
