document.addEventListener("click", ({ target }) => {
  // A fix that a check offers goes into the form as if it were typed.
  if (target.matches("[data-fill]")) {
    const named = target.form.elements[target.dataset.fill];
    named.value = target.value;
    const field = named instanceof RadioNodeList ? [...named].find((radio) => radio.checked) : named;
    field.closest("details")?.setAttribute("open", "");
    field.focus();
    target.closest(".notice").remove();
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
  // Only some buttons need a reason. Asking for it here keeps the rows ticked.
  for (const field of (target.type === "submit" && target.form?.querySelectorAll("[data-needed-by]")) || []) {
    field.required = field.dataset.neededBy.split(" ").includes(target.value);
  }
});

// What the live check said was about the address before.
document.addEventListener("input", ({ target, isTrusted }) => {
  if (isTrusted && target.name === "url") document.getElementById("live-check")?.replaceChildren();
});
