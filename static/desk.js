// A repeatable field always ends in a spare row, and its rows can be moved and removed.
for (const rows of document.querySelectorAll("[data-rows]")) {
  for (const button of rows.querySelectorAll("button")) button.hidden = false;
  const spare = rows.lastElementChild.cloneNode(true);
  rows.addEventListener("input", () => {
    if (rows.lastElementChild.querySelector("input").value) rows.append(spare.cloneNode(true));
  });
  rows.addEventListener("click", ({ target }) => {
    const row = target.closest(".row");
    if (target.dataset.row === "up") {
      row.previousElementSibling?.before(row);
      (row.previousElementSibling ? target : row.querySelector("input")).focus();
    } else if (target.dataset.row === "remove") {
      row.nextElementSibling.querySelector("input").focus();
      row.remove();
    }
  });
}

// Editing records together asks only for what the chosen change needs.
for (const form of document.querySelectorAll("[data-bulk-edit]")) {
  const show = () => {
    const change = form.elements.change.value;
    const field = change.split(" ").at(-1);
    for (const part of form.querySelectorAll("[data-for]")) {
      const wanted = part.dataset.for.split(",");
      part.hidden = !wanted.includes(change) && !wanted.includes(field);
    }
    form.elements.text.setAttribute("list", `pick-${field}`);
  };
  form.elements.change.addEventListener("change", show);
  show();
}
