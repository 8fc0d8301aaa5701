// Leaving a page asks first if a form holds text that is not saved.
const TYPED = "textarea, input:not([type=hidden], [type=checkbox], [type=radio], [type=search], [type=password], [type=file])";
const edited = new WeakSet();
const savedValues = new WeakMap(); // of fields that htmx has saved without leaving the page
const sent = new WeakSet();
let leavingBy = null;

function isUnsaved(form) {
  if (form.querySelector("[autocomplete=current-password], [autocomplete=one-time-code]")) return false; // signing in stores no text
  // A form that came back with errors, or as a preview, shows what was typed, though none of it is stored.
  const cameBack = form.matches("[data-unsaved], :has([aria-invalid=true], .notice.bad[role=alert])");
  return [...form.elements].some((field) => {
    if (!field.matches(TYPED) || field.disabled || field.readOnly) return false;
    if (savedValues.has(field)) return field.value !== savedValues.get(field);
    if (cameBack && field.value !== "") return true;
    return edited.has(field) && field.value !== field.defaultValue;
  });
}

document.addEventListener("input", ({ target }) => edited.add(target));

// Only a submit saves: the requests that typing sets off are previews.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const trigger = detail.requestConfig.triggeringEvent;
  if (!detail.successful || trigger?.type !== "submit") return;
  for (const field of trigger.target.elements) savedValues.set(field, field.value);
});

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
