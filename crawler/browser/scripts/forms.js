// Reads a sign-in page, and the storage in which a script keeps its session. form_tab.py calls one function at a time.
const MAX_FIELDS = 500;
const MAX_LINKS = 2000;
const MAX_STORED = 20000;

function isShown(element) {
  const box = element.getBoundingClientRect();
  const isOnPage = box.right + scrollX > 0 && box.bottom + scrollY > 0;
  return box.width > 1 && box.height > 1 && isOnPage && element.checkVisibility({ visibilityProperty: true });
}

function fieldOf(element, place) {
  const isInput = element.localName === "input";
  const isButton = isInput ? ["submit", "button", "image"].includes(element.type) : !["select", "textarea"].includes(element.localName);
  const labels = [...(element.labels ?? [])].map((label) => label.textContent);
  const names = ["id", "autocomplete", "placeholder", "aria-label"].map((name) => element.getAttribute(name));
  const words = isButton ? [element.textContent, isInput && element.value, element.getAttribute("aria-label")] : [...names, ...labels];
  const form = element.closest("form");
  const action = form?.getAttribute("action");
  return {
    form: form ? [...document.querySelectorAll("form")].indexOf(form) : -2,
    action: action ? (URL.canParse(action, document.baseURI) && new URL(action, document.baseURI).href) || "" : "",
    kind: isButton ? "submit" : isInput ? element.type : element.localName,
    name: element.getAttribute("name") ?? "",
    hints: words.filter(Boolean).join(" ").replace(/\s+/g, " ").trim().slice(0, 200),
    value: element.value ? "given" : "",
    is_required: element.required === true,
    is_checked: element.checked === true,
    is_shown: isShown(element) && (isButton || !(element.disabled || element.readOnly)),
    place,
  };
}

function readScreen(controls, [widgets, firstPlace]) {
  const form = controls.find((each) => each.type === "password" && isShown(each))?.closest("form");
  const isOurs = (widget) => !form || [null, form].includes(widget.closest("form"));
  const links = [...document.querySelectorAll("a[href], form[action], button")].slice(0, MAX_LINKS);
  return {
    fields: controls.slice(0, MAX_FIELDS).map((element, number) => fieldOf(element, firstPlace + number)),
    links: links.map((each) => [each.getAttribute("href") ?? each.getAttribute("action") ?? "", each.localName === "form" ? "" : each.textContent.slice(0, 200)]),
    text: (document.body?.innerText ?? "").slice(0, 20000),
    has_widget: [...document.querySelectorAll(widgets)].some((each) => isOurs(each) && (isShown(each) || each.matches("[data-sitekey]"))),
  };
}

// A script may enable the button only a moment after the last key.
async function pressWhenReady(button) {
  for (let tries = 0; button.disabled && tries < 120; tries++) await new Promise(requestAnimationFrame);
  button.click();
}

function readStorage() {
  const small = (storage) => Object.fromEntries(Object.entries(storage).filter(([, value]) => value.length <= MAX_STORED).slice(0, 100));
  return { [location.origin]: { localStorage: small(localStorage), sessionStorage: small(sessionStorage) } };
}

function fillStorage(origins) {
  for (const [kind, items] of Object.entries(origins[location.origin] ?? {})) {
    const mark = JSON.stringify(items);
    // Once for each sign-in, or a token that the page has renewed would be overwritten.
    if (window[kind].getItem("gleanery") === mark) continue;
    for (const [key, value] of Object.entries(items)) window[kind].setItem(key, value);
    window[kind].setItem("gleanery", mark);
  }
}

function blankOut(elements, secret) {
  for (const element of elements) {
    if (element.type === "password" || (typeof element.value === "string" && element.value.includes(secret))) element.value = "";
    for (const node of element.childNodes) {
      if (node.nodeType === Node.TEXT_NODE && node.data.includes(secret)) node.data = node.data.replaceAll(secret, "••••••");
    }
  }
}
