// The least page that keeps the contract of ours: #q, and #results with its data-state and data-host.

export const parameters = new URLSearchParams(location.search);
export const PAGE = 50;
export const keyOf = (host) => host.split(".").reverse().join(".");

/** `linkersOf` gives the first page of a host's linkers, as [rank, name]. */
export function mount(linkersOf) {
  const results = document.getElementById("results");
  const field = document.getElementById("q");
  async function show(host) {
    results.dataset.state = "loading";
    try {
      results.replaceChildren(...(await linkersOf(host)).map(row));
      results.dataset.state = "ready";
    } catch (error) {
      results.textContent = String(error.stack ?? error);
      results.dataset.state = "error";
    }
  }
  field.form.addEventListener("submit", (event) => {
    event.preventDefault();
    show(field.value);
  });
  show(parameters.get("host"));
}

function row([rank, host]) {
  const element = document.createElement("tr");
  element.dataset.host = host;
  element.insertCell().textContent = host;
  element.insertCell().textContent = rank;
  return element;
}
