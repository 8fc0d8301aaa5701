// Leaving a page asks first if a form holds text that is not saved.
const TYPED = "textarea, input:not([type=hidden], [type=checkbox], [type=radio], [type=search], [type=password], [type=file])";
const edited = new WeakSet();
const sent = new WeakSet();
let leavingBy = null;

function isUnsaved(form) {
  // A form that came back with errors shows what was typed, though none of it is stored.
  const refused = form.querySelector("[aria-invalid=true], .notice.bad");
  return [...form.elements].some((field) => {
    if (!field.matches(TYPED)) return false;
    return refused ? field.value !== "" : edited.has(field) && field.value !== field.defaultValue;
  });
}

document.addEventListener("input", ({ target }) => edited.add(target));

window.addEventListener("beforeunload", (event) => {
  const forms = [...document.querySelectorAll("form[method=post]")];
  const saving = leavingBy;
  leavingBy = null;
  if (forms.some((form) => form !== saving && isUnsaved(form))) {
    sent.delete(saving);
    event.preventDefault();
  }
});

// A double click sends a form once. The form is freed after a while, since its reply may be a download.
window.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (sent.has(form)) return event.preventDefault();
  sent.add(form);
  leavingBy = form;
  setTimeout(() => sent.delete(form), 3000);
});
