// The review screen: its keys, and a draft of the review that outlasts a remedy's reloading of the page.
const verdict = document.getElementById("verdict");
const keysOn = document.getElementById("keys-on");
const VERDICTS = { a: "accept", i: "accept-with-issues", r: "recapture", w: "withhold" };

if (keysOn) {
  keysOn.closest("details").hidden = false;
  keysOn.checked = !localStorage.getItem("review-keys-off");
  keysOn.addEventListener("change", () => localStorage.setItem("review-keys-off", keysOn.checked ? "" : "yes"));
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && verdict && target.form === verdict) {
    return verdict.elements.next.click();
  }
  const isTyping = target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
  if (!keysOn?.checked || isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const selector = VERDICTS[key] ? `[name=verdict][value=${VERDICTS[key]}]` : `[data-key="${CSS.escape(key)}"]`;
  const control = document.querySelector(selector);
  if (!control) return;
  event.preventDefault();
  control.click();
  (key === "i" || key === "w" ? verdict.elements.issues : control).focus();
});

function markSeen({ target }) {
  const box = target.matches("[data-key=v]")
    ? document.querySelector("[name=page_seen]")
    : target.matches("[data-replay]") && target.closest("tr").querySelector("[name=page_seen]");
  if (box && !box.checked) box.click();
}
document.addEventListener("click", markSeen);
document.addEventListener("auxclick", markSeen);

if (verdict) {
  // Only what the reviewer changed is kept, so the rest follows the capture.
  const name = `review-${verdict.dataset.draft}`;
  const isBox = (input) => input.type === "checkbox";
  const keyOf = (input) => (isBox(input) ? `${input.name}=${input.value}` : input.name);
  const draft = JSON.parse(sessionStorage.getItem(name) ?? "{}");
  for (const input of "refused" in verdict.dataset ? [] : verdict.elements) {
    const kept = draft[keyOf(input)];
    if (kept === undefined) continue;
    if (isBox(input)) input.checked = kept;
    else if (input.type === "radio") input.checked = kept === input.value;
    else input.value = kept;
  }
  document.addEventListener("input", ({ target }) => {
    if (target.form !== verdict) return;
    draft[keyOf(target)] = isBox(target) ? target.checked : target.value;
    sessionStorage.setItem(name, JSON.stringify(draft));
  });
}
