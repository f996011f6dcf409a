// Runs before any script of every page, and times its answers: from Enter or a click, or else from the start of the visit.

{
  let asked = 0;
  let deliver;
  const expectAnswer = () => {
    window.timedAnswer = new Promise((resolve) => {
      deliver = resolve;
    });
  };
  expectAnswer();
  const begin = () => {
    asked = performance.now();
    expectAnswer();
  };
  for (const event of ["submit", "click"]) addEventListener(event, begin, true);
  new MutationObserver((changes) => {
    const results = document.getElementById("results");
    if (!changes.some((change) => change.oldValue === "loading") || results.dataset.state === "loading") return;
    results.getBoundingClientRect(); // The time includes layout.
    const milliseconds = performance.now() - asked;
    const hosts = [...results.querySelectorAll("[data-host]")].map((row) => row.dataset.host);
    deliver({ milliseconds, hosts, text: results.textContent.slice(0, 300) });
  }).observe(document, { subtree: true, attributeFilter: ["data-state"], attributeOldValue: true });
}
