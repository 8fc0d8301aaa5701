// The box in a table's heading ticks every row.
document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-tick-all]")) {
    for (const box of target.form.querySelectorAll("input[name=id]")) box.checked = target.checked;
  }
});
