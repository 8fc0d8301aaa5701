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

// Of a chosen folder, only the files whose names match are sent, and none that is hidden.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("input[webkitdirectory][data-only]")) return;
  const wanted = new RegExp(target.dataset.only, "i");
  const kept = new DataTransfer();
  for (const file of target.files) {
    if (wanted.test(file.name) && !/\/(\.|__MACOSX\/)/.test(file.webkitRelativePath)) kept.items.add(file);
  }
  target.files = kept.files;
});
