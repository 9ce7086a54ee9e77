// Requests to the daemon.

const PATIENCE_MS = 15000;

export async function request(path, method = "GET", body = undefined) {
  // The document's own address may hold a password, which fetch refuses.
  const response = await fetch(new URL(`api/${path}`, location.origin + location.pathname), {
    method,
    headers: body ? { "Content-Type": "application/json" } : {},
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (!response.ok) throw new Error(await response.text());
  return response.status === 204 ? null : response.json();
}

/** Run a job for ever, one at a time, so a slow link lowers the rate. A hidden tab asks nothing. */
export async function repeat(job, periodMs, onFailure = () => {}) {
  for (;;) {
    const began = performance.now();
    let waitMs = periodMs;
    try {
      if (!document.hidden) await job();
    } catch (error) {
      onFailure(error);
      waitMs = 2000;
    }
    await new Promise((wake) => setTimeout(wake, began + waitMs - performance.now()));
  }
}
