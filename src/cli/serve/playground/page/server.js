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
  const response = await fetch("api/playground", { method: "POST", headers, body: blob, signal }).catch((cause) => {
    throw new Error(`The server did not answer: ${cause.message}`);
  });
  const answer = await response.json();
  if (response.status === 401) {
    access.isNeeded = true;
    throw new Error(token ? "The token is wrong: the server does not accept it." : "This server needs its token. Enter it at the top.");
  }
  if (!response.ok) throw new Error(answer.message);
  return answer;
}

/** A run that has taken this many milliseconds is given up for a newer one. */
const PATIENCE = 250;

/** Makes a function that asks about the latest state. One request is under way at a time, and only the last answer counts. */
export function asker(makeBody, take) {
  let [running, isStale] = [null, false];
  return async function request() {
    if (running) {
      const { controller, started } = running;
      isStale = true;
      return void setTimeout(() => controller.abort(), started + PATIENCE - performance.now());
    }
    running = { controller: new AbortController(), started: performance.now() };
    const failure = (error) => ({ problems: [{ severity: "error", message: error.message }] });
    const answer = await ask(makeBody(), running.controller.signal).catch(failure);
    running = null;
    if (!isStale) return take(answer);
    isStale = false;
    request();
  };
}
