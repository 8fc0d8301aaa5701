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

// A button copies the field that it names. Without HTTPS there is no clipboard API, and the older way serves.
document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const field = document.getElementById(target.dataset.copy);
  field.select();
  const isCopied = await navigator.clipboard?.writeText(field.value).then(() => true, () => false);
  if (isCopied || document.execCommand("copy")) target.textContent = target.dataset.done;
});

// On a phone the sub-tabs slide sideways, and the open one must be in view.
const openTab = document.querySelector(".sub-section [aria-current]");
if (openTab) openTab.closest("ul").scrollLeft = openTab.offsetLeft - window.innerWidth / 3;
