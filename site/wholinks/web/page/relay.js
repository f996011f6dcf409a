// Begins a download for the worker, whose own script is still on its way.

/** The port gets each piece, then true. It gets false if anything is wrong, and the worker then finds out what.
 * Not every browser can hand a stream itself to a worker.
 * @param {string} url @returns {MessagePort} */
export function relay(url) {
  const { port1, port2 } = new MessageChannel();
  const stopper = new AbortController();
  port1.onmessage = () => stopper.abort();
  const send = async () => {
    const { status, body } = await fetch(url, { cache: "force-cache", signal: stopper.signal });
    if (status !== 200 || !body) return false;
    const reader = body.getReader();
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) port1.postMessage(piece.value);
    return true;
  };
  send()
    .catch(() => false)
    .then((isWhole) => port1.postMessage(isWhole));
  return port2;
}
