// The box in a table's heading ticks every row.
document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-tick-all]")) {
    for (const box of target.form.querySelectorAll("input[name=id]")) box.checked = target.checked;
  }
});

// A list that keeps itself up to date holds still while rows are ticked.
document.addEventListener("htmx:beforeSwap", (event) => {
  if (event.detail.elt.matches("#listing:has(:checked)")) event.preventDefault();
});
