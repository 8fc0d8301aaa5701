// Finds what a curator's step names, by the words that a reader sees or by a selector.
const PRESSABLE = `a, label, option, [onclick], input:is([type=checkbox], [type=radio]), [role=checkbox], [role=radio], [role=switch], ${BUTTONS}`;
const SECRET = "[type=password], [autocomplete*=password i], [autocomplete=one-time-code]";
const LONGEST_NAME = 600;

const timesUsed = new WeakMap(); // by the number of the step
let sought = null;
let isStepping = false;

// Case, accents, spacing and punctuation do not count, unless signs are all there is, as in "»".
function plainWords(text) {
  const lower = tidy(text).normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f\u00ad\u200b-\u200f]/g, "");
  return tidy(lower.replace(/[^\p{L}\p{N}\p{M}]+/gu, " ")) || lower;
}

// Returns 2 if one of the names is these words, 1 if one holds them, and otherwise 0.
function likeness(names, words) {
  const plain = names.filter((name) => name && name.length <= LONGEST_NAME).map(plainWords);
  const gap = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(words) ? "" : " ";
  return plain.includes(words) ? 2 : +plain.some((name) => ` ${name} `.includes(gap + words + gap));
}

function namesGivenTo(element) {
  const labelling = attribute(element, "aria-labelledby").split(/\s+/).map((id) => element.getRootNode().getElementById?.(id));
  const labels = [...(element.labels ?? []), ...labelling].filter(Boolean);
  const ownText = (label) => [...label.childNodes].filter((node) => node !== element).map((node) => node.textContent).join(" ");
  return [element.ariaLabel, attribute(element, "title"), ...labels.map(ownText)];
}

function rankToPress(element, words) {
  if (element.textContent.length > 4 * LONGEST_NAME || element.matches(`html, body, select, ${TYPED_FIELD}`)) return 0;
  const drawn = ["::before", "::after"].map((part) => (element.matches(BUTTONS) ? getComputedStyle(element, part).content : ""));
  const shown = [element.innerText, ...labelOf(element).split(" | "), ...drawn.filter((text) => text.startsWith('"'))];
  const match = likeness([...shown, ...namesGivenTo(element)], words);
  if (!match) return 0;
  if (element.matches(PRESSABLE) || points(element) || hears(element, ...PRESSES)) return 2 + match;
  return match === 2 ? 1 : 0;
}

function rankToType(element, words) {
  const hints = ["placeholder", "name"].map((name) => attribute(element, name));
  const beside = [element.previousSibling?.textContent, element.previousElementSibling?.innerText, element.nextElementSibling?.innerText];
  const match = likeness([...namesGivenTo(element), ...hints, element.options?.[0]?.label], words);
  return match ? 2 + match : likeness(beside, words);
}

// Returns how well the best element fits, with its words; or a problem. Of equals, it takes the least used, and then the innermost.
tools.seek = ({ number, action, by, target }) => {
  const types = action === "type" || action === "enter";
  const words = plainWords(target);
  const usesOf = (element) => timesUsed.get(element)?.[number] ?? 0;
  let best = { rank: 0 };
  try {
    if (by === "selector") document.createDocumentFragment().querySelector(target);
  } catch {
    return { rank: 0, problem: "bad-selector" };
  }
  for (const element of allElements()) {
    if (types && !element.matches(`select, ${TYPED_FIELD}`)) continue;
    if (by === "selector" && !element.matches(target)) continue;
    if (!isShown(element.localName === "option" ? (element.closest("select") ?? element) : element)) continue;
    const rank = by === "selector" ? 4 : (types ? rankToType : rankToPress)(element, words);
    if (!rank || rank < best.rank || lineage(element).some(isDisabled)) continue;
    const isBetter = rank > best.rank || lineage(element).includes(best.element) || usesOf(element) < usesOf(best.element);
    if (isBetter) best = { rank, element };
  }
  sought = best.element;
  if (!sought) return { rank: 0 };
  const control = lineage(sought).find((each) => each.matches(PRESSABLE)) ?? sought;
  const problem = sought.matches(SECRET) ? "password" : "";
  return { rank: best.rank, problem, label: labelOf(control).split(" | ")[0], uses: usesOf(sought) };
};

// The browser may send no form. One that only asks is opened as an address, and is judged as any other request is.
function openForm(form, submitter) {
  const stated = (name) => submitter?.getAttribute(`form${name}`) ?? attribute(form, name);
  const url = new URL(stated("action"), stated("action") ? document.baseURI : location.href);
  const gives = Element.prototype.querySelector.call(form, `textarea:not([name=q]), [type=file], ${SECRET}`);
  if (stated("method").toLowerCase() === "post" || gives) return note(beacons, url.href);
  if (/^https?:/.test(url.protocol)) url.search = new URLSearchParams(new FormData(form, submitter));
  location.assign(url);
}

function beginStepping() {
  isStepping = true;
  HTMLFormElement.prototype.submit = function () {
    openForm(this);
  };
  const onSubmit = (event) => {
    if (event.defaultPrevented || attribute(event.target, "method").toLowerCase() === "dialog") return;
    event.preventDefault();
    openForm(event.target, event.submitter);
  };
  for (const root of [window, ...shadowRoots()]) listen.call(root, "submit", onSubmit);
  listen.call(window, "click", (event) => {
    const link = event.composedPath().find((each) => each.localName === "a" && each.href);
    if (event.defaultPrevented || !link || ["", "_self"].includes(link.target)) return;
    event.preventDefault();
    note(opened, link.href);
  });
}

// Returns the element that was last sought, which is about to be used.
tools.takeSought = (number) => {
  if (!isStepping) beginStepping();
  tools.beginRound();
  timesUsed.set(sought, { [number]: (timesUsed.get(sought)?.[number] ?? 0) + 1 });
  changes++; // styles alone may show more
  return sought;
};

tools.pressSought = () => {
  if (sought.localName === "option") return HANDS.option(sought);
  sought.scrollIntoView({ block: "nearest", behavior: "instant" });
  fire(sought, [...HOVER, ...CLICK]);
};

// Returns whether the drop-down list had such an option, or null if it is no list.
tools.chooseSought = (text) => {
  if (sought.localName !== "select") return null;
  const withLikeness = (wanted) => [...sought.options].find((option) => likeness([option.label], plainWords(text)) === wanted);
  const option = withLikeness(2) ?? withLikeness(1);
  if (option) HANDS.option(option);
  return Boolean(option);
};
