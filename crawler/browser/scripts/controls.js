// Finds a page's controls by what they are and do, and describes them. controls.py judges their words.
const MAX_CONTROLS = 10_000;
const MAX_ALIKE = 1001; // one more than a page has presses, so that the limit is met and reported
const BUTTONS =
  "button, summary, input:is([type=button], [type=submit], [type=image]), [aria-expanded], [aria-haspopup], " +
  "[role=button], [role=tab], [role=menuitem], [role=menuitemradio], [role=option], [role=treeitem], [role=link], [role=combobox]";
const SEARCH_FIELD = "input:is([type=search], [name=q], [name=query], [id*=search i], [class*=search i])";
const TYPED_FIELD = "textarea, [contenteditable=true], input:not([type=hidden], [type=checkbox], [type=radio], [type=submit], [type=button], [type=image], [type=reset])";
const NEVER = "html, body, form, label, option, input, textarea, iframe, canvas, [contenteditable=true], [download], [role=checkbox], [role=radio], [role=slider]";
const CHROME = "header, footer, nav, aside, [role=banner], [role=contentinfo], [role=navigation]";
const PRESSES = ["click", "mousedown", "mouseup", "pointerdown", "pointerup"];
const BUTTON_NAME = /(^|[\s_-])(btn|button|toggle|more|loadmore|next)($|\s)/i;
const ONWARD_NAME = /more|next|older|pagina|pager/i;
const STATE_NAME = /active|current|select|open|clos|expand|collaps|show|hid|visible|disabled|focus|hover|load(ing|ed)|odd|even|first|last/i;
const PICTURE_OR_FILM = /\.(jpe?g|png|gif|webp|avif|svg|mp[34]|webm|m3u8)$/i;
// CONSENT comes from controls.py.

const pointing = new WeakMap(); // asking for each element's style is slow, so it is done once
const kinds = new WeakMap(); // as first seen, since classes change with a control's state
const lastSeen = new WeakMap();
const everShown = new WeakSet();
let known = new Map(); // by key, as last reported
let lastPressed = null;
let walls = new Set();

const attribute = (element, name) => Element.prototype.getAttribute.call(element, name) ?? "";
const namesOf = (element) => `${attribute(element, "id")} ${attribute(element, "class")}`;

function points(element) {
  if (!pointing.has(element)) pointing.set(element, /pointer|zoom-in/.test(getComputedStyle(element).cursor));
  return pointing.get(element);
}

function isShown(element) {
  const box = element.getBoundingClientRect();
  return box.width + box.height > 0 && element.checkVisibility({ visibilityProperty: true });
}

const isDisabled = (element) => element.matches(":disabled, [aria-disabled=true], .disabled, .disabled > *");
const hasFile = (player) => [player, ...player.querySelectorAll("source")].some((each) => /^(https?|data):/.test(each.src));

// Most links are for the crawler to follow. Some are buttons, or are taken over by a script.
function isScriptedLink(link) {
  const href = attribute(link, "href").trim();
  if (/^#[!/]/.test(href)) return false; // a route
  if (/^(#$|javascript:)/i.test(href)) return true;
  if (!link.hasAttribute("href")) return hears(link, ...PRESSES) || points(link) || link.matches(BUTTONS);
  if (!/^https?:/.test(link.protocol)) return false;
  const isMarked = link.matches(BUTTONS) || link.getAttributeNames().some((name) => /^(?!data-v-)\w+-(?!label|hidden|current|describedby)/.test(name));
  if (href.startsWith("#")) return isMarked || hears(link, ...PRESSES) || /tab|toggle|more/i.test(namesOf(link) + namesOf(link.parentElement ?? link));
  if (PICTURE_OR_FILM.test(link.pathname) || link.matches(BUTTONS)) return true;
  if (link.origin !== location.origin) return isMarked && Boolean(link.querySelector("img"));
  // A router may listen to all links, so a listener says little unless the link stands for something else.
  const standsOut = listeners.get(link)?.has("click") || link.hasAttribute("onclick");
  return standsOut || isMarked || link.relList.contains("next") || ONWARD_NAME.test(namesOf(link) + namesOf(link.parentElement ?? link));
}

function isMap(element) {
  const isLarge = element.clientWidth > 200 && element.clientHeight > 150;
  return isLarge && element.matches(":has(canvas, img + img + img):not(body, html, :has([class*=zoom i]:is(a, button)))");
}

// Returns how an element is worked, or "" if it is no control.
function roleOf(element) {
  const tag = element.localName;
  if (tag === "a" && !element.hasAttribute("download")) return isScriptedLink(element) ? roleByState(element) : "";
  if (tag === "select") return element.multiple ? "" : "select";
  if (tag === "video" || tag === "audio") return hasFile(element) ? "" : "player";
  if (tag === "input" && element.matches(SEARCH_FIELD) && element.matches(TYPED_FIELD)) return "field";
  if (element.matches(BUTTONS)) return roleByState(element);
  const isMarked = listeners.has(element) || element.onclick || element.onmousedown || element.onmouseenter || element.onmouseover;
  const parent = parentOf(element);
  const beginsPointing = points(element) && !(parent && points(parent));
  const isPicture = tag === "img" && parent && lineage(parent).slice(0, 3).some((each) => each !== document.body && hears(each, "click"));
  if (!(isMarked || beginsPointing || isPicture || BUTTON_NAME.test(attribute(element, "class"))) || element.matches(NEVER)) return "";
  if (parent && lineage(parent).some((each) => each.matches("a[href], button, label, summary, [role=button], [role=tab]"))) return "";
  if (hears(element, "wheel") && isMap(element)) return "map";
  if (beginsPointing || isPicture) return "button";
  // A listener on a box with controls or much text in it serves what is inside.
  const isBox = element.querySelector(`a[href], select, input, ${BUTTONS}`) || shadowOf(element) || element.textContent.length > 300;
  if (!isBox && (hears(element, ...PRESSES) || !isMarked)) return "button";
  return hears(element, "mouseenter", "mouseover", "pointerenter") && element.textContent.length <= 300 ? "hover" : "";
}

function roleByState(element) {
  if (element.matches("[role=tab], [role=option], [role=menuitemradio]")) return "tab";
  if (element.matches("[aria-expanded=true], details[open] > summary")) return "open";
  return element.matches("summary, [aria-expanded], [aria-haspopup]:not([aria-haspopup=false])") ? "disclosure" : "button";
}

function labelOf(element) {
  if (element.localName === "select") return tidy(element.ariaLabel || element.labels[0]?.firstChild?.textContent || element.name);
  const slotted = [...element.querySelectorAll("slot")].flatMap((slot) => slot.assignedNodes({ flatten: true }));
  const text = [element.textContent, ...slotted.map((node) => node.textContent), element.localName === "input" ? element.value : ""];
  const picture = element.localName === "img" ? element : element.querySelector("img");
  const parts = [text.join(" ").slice(0, 400), element.ariaLabel, attribute(element, "title"), picture?.alt].map(tidy);
  return [...new Set(parts.filter(Boolean))].join(" | ").slice(0, 200);
}

// The names that its makers gave it and its icon.
function hintsOf(element, label) {
  const icons = label.length < 30 ? [...element.querySelectorAll("*")].slice(0, 6) : [];
  const own = ["name", "rel", "data-action", "data-testid", "data-role"].map((name) => attribute(element, name));
  const called = attribute(element, "onclick").match(/[\w$]+(?=\()/g) ?? [];
  const drawn = [element, ...icons].flatMap((each) => [
    namesOf(each),
    each.localName.includes("-") ? `${each.localName} ${attribute(each, "name")}` : "",
    attribute(each, "data-icon") || attribute(each, "icon") || each.ariaLabel,
    each.localName === "use" ? each.href.baseVal.split("#").pop() : "",
    each.localName === "img" && each.width <= 64 ? attribute(each, "src").slice(-60).split("/").pop() : "",
  ]);
  return tidy([...own, ...called, ...drawn].join(" ")).slice(0, 400);
}

function kindOf(element) {
  const shapeOf = (each) => [each.localName, attribute(each, "role"), ...[...each.classList].filter((name) => !STATE_NAME.test(name)).sort()];
  if (!kinds.has(element)) {
    const marks = element.localName === "a" ? element.getAttributeNames().filter((name) => /^(rel|on|data-)/.test(name)) : [];
    kinds.set(element, [...marks, ...lineage(element).slice(0, 2).flatMap(shapeOf)].join(" ").replace(/\d+/g, "").slice(0, 300));
  }
  return kinds.get(element);
}

// What tells a control from others with the same label: its target, or the words around it.
function contextOf(element) {
  const target = attribute(element, "href").replace(/^(#$|javascript:.*)/, "") || attribute(element.querySelector("img") ?? element, "src");
  const own = element.textContent.trim().length;
  const row = target ? null : lineage(element).slice(1, 5).find((each) => each.textContent.trim().length > own);
  return target.slice(-100) || tidy(row?.textContent.slice(0, 200)).slice(0, 40);
}

// Returns "typed" or "chosen" if working it may send a form with fields of that sort.
function fieldsOf(element, role) {
  const form = element.form ?? element.closest("form");
  const has = (selector) => Element.prototype.querySelector.call(form, selector);
  const isSubmit = element.matches("button, input") && /submit|image/.test(element.type);
  if (role === "field") return "";
  if (role === "select") return form && attribute(form, "method").toLowerCase() === "post" && has("textarea, [type=email], [type=password]") ? "typed" : "";
  if (form && isSubmit) return has(TYPED_FIELD) ? "typed" : has("input[name], select") ? "chosen" : "";
  if (role !== "button") return "";
  // A script may send fields too: those of a small form with no other button, or one that stands just before.
  if (form && has(TYPED_FIELD) && !has("[type=submit], button:not([type])") && form.textContent.length < 500) return "typed";
  const before = element.previousElementSibling;
  const isPageNumber = /^\d+$/.test(before?.value) && !before.matches("[type=radio]");
  return !isPageNumber && before?.matches(`${TYPED_FIELD}, label:has(input), [type=radio]`) ? "typed" : "";
}

// Returns the nearest box around an element that floats above the page. `layers` remembers the answers.
function layerOf(element, layers) {
  if (!element || element === document.documentElement) return null;
  if (!layers.has(element)) {
    const floats = element.matches("dialog, [role$=dialog], [aria-modal=true]") || /fixed|sticky/.test(getComputedStyle(element).position);
    layers.set(element, floats ? element : layerOf(parentOf(element), layers));
  }
  return layers.get(element);
}

// A consent wall is a small box that speaks of cookies, and not only in a link or a button.
function isWall(box) {
  if (box.matches(`a, ${BUTTONS}`) || box.querySelector("main, article, nav, [role=main]")) return false;
  let text = [box, ...(shadowOf(box)?.children ?? [])].map((each) => each.innerText ?? "").join(" ");
  if (text.length > 6000) return false;
  for (const each of box.querySelectorAll(`a, ${BUTTONS}`)) text = text.replace(each.innerText, "");
  return text.trim().length > 10 && (CONSENT.test(text) || CONSENT.test(namesOf(box)));
}

function wallOf(element, layers, verdicts) {
  const layer = layerOf(parentOf(element), layers);
  const named = lineage(element).slice(1, 8).filter((each) => !each.matches("html, body") && CONSENT.test(namesOf(each)));
  const isSmallFrame = window !== top && document.body?.textContent.length < 20_000;
  const boxes = [layer, layer && layerOf(parentOf(layer), layers), ...named, isSmallFrame && document.body];
  return boxes.filter(Boolean).find((box) => (verdicts.has(box) ? verdicts : verdicts.set(box, isWall(box))).get(box));
}

// Returns whether a dialog or a lightbox lies over the whole page.
function isOverlaid(layers) {
  const spots = [0.02, 0.5, 0.98].map((share) => document.elementFromPoint(share * innerWidth, innerHeight / 2));
  return Boolean(document.querySelector("dialog:modal")) || spots.every((spot) => layerOf(spot, layers));
}

function describe(element, role) {
  const label = labelOf(element);
  const ancestors = lineage(element).slice(1).filter((each) => !each.matches("html, body"));
  const isLink = element.localName === "a" && /^https?:/.test(element.protocol) && !/^#?$|^#/.test(attribute(element, "href"));
  const isPlain = !element.matches(`select, video, audio, a, ${BUTTONS}`) && role !== "map";
  return {
    kind: kindOf(element),
    role,
    label,
    hints: hintsOf(element, label),
    around: ancestors.slice(0, 2).map(namesOf).join(" ").slice(0, 200),
    href: isLink ? element.href : "",
    fields: element.matches(STANDS_FOR_FORM) ? "typed" : fieldsOf(element, role),
    is_plain: isPlain,
    is_shared: ancestors.some((each) => each.matches(CHROME)) && !ancestors.some((each) => each.matches("main, article")),
  };
}

function optionsOf(select, control) {
  const options = [...select.options].filter((option) => !option.disabled && option.value);
  return options.map((option) => [option, { ...control, role: option.selected ? "open" : "option", label: tidy(option.label).slice(0, 200) }]);
}

// A key names a control across redrawings and reloads of the page.
function assignKeys(found) {
  const nameOf = ({ kind, label }) => `${kind}|${/\p{L}/u.test(label) ? label.replace(/[\d.,]+/g, "") : label}`;
  const alike = Map.groupBy(found, ([, control]) => nameOf(control));
  const keyed = new Map();
  for (const [name, members] of alike) {
    const counts = new Map();
    for (const [element, control] of members) {
      const detail = `${control.label}|${contextOf(element)}`;
      const stem = members.length > 1 ? `${name}|${detail}` : name;
      const before = lastSeen.get(element);
      counts.set(stem, (counts.get(stem) ?? 0) + 1);
      control.key = `${stem}|${counts.get(stem)}`;
      // A control that has only changed its words when pressed, or has got company, is not a new one.
      control.was = element === lastPressed || before?.detail === detail ? before?.key : "";
      lastSeen.set(element, { key: control.key, detail });
      keyed.set(control.key, { element, role: control.role, label: labelOf(element) });
    }
  }
  return keyed;
}

let changesListed = -1;

// Returns the controls that are shown or have been; or, unless `always`, null if nothing has changed.
tools.controls = (always) => {
  if (!always && changesListed === changes) return null;
  changesListed = changes;
  if (innerWidth < 50 || innerHeight < 30) return [];
  const layers = new Map();
  const verdicts = new Map();
  const hasOverlay = isOverlaid(layers);
  const found = [];
  const counts = new Map();
  walls = new Set();
  for (const element of allElements()) {
    // Most elements are no controls, and stay so.
    if (roles.get(element) !== "" || element.onclick) roles.set(element, roleOf(element));
    const role = roles.get(element);
    if (!role || found.length > MAX_CONTROLS) continue;
    // A script often hides a drop-down behind one of its own drawing.
    const shown = isShown(element) || (role === "select" && Boolean(parentOf(element)?.checkVisibility()));
    if (shown) everShown.add(element);
    if (!everShown.has(element)) continue;
    counts.set(kindOf(element), (counts.get(kindOf(element)) ?? 0) + 1);
    if (counts.get(kindOf(element)) > MAX_ALIKE) continue;
    const wall = shown && wallOf(element, layers, verdicts);
    if (wall) walls.add(wall);
    const control = {
      ...describe(element, role),
      is_ready: shown && !isDisabled(element),
      is_behind: hasOverlay && !layerOf(element, layers),
      is_in_wall: Boolean(wall),
      is_filled: Boolean(wall) && !/, 0\)|255, 255, 255|239, 239, 239/.test(getComputedStyle(element).backgroundColor),
    };
    found.push(...(role === "select" ? optionsOf(element, control).slice(0, MAX_ALIKE) : [[element, control]]));
  }
  known = assignKeys(found);
  return found.map(([, control]) => control);
};

// Hides a floating box, with the veil that it draws over the page.
tools.hideLayer = (element) => {
  const layers = new Map();
  const boxes = lineage(element).filter((each) => layerOf(each, layers) === each && !each.querySelector("main, article, nav"));
  if (!boxes.length) return;
  for (const box of boxes) box.style.setProperty("display", "none", "important");
  const veil = layerOf(document.elementFromPoint(innerWidth / 2, innerHeight / 2), layers);
  if (veil && !veil.innerText?.trim() && !veil.querySelector("img, canvas, video")) veil.style.setProperty("display", "none", "important");
};

// Hides consent walls without pressing anything. Returns whether this whole frame is one.
tools.hideWalls = () => {
  if (!CONSENT.test(document.documentElement.outerHTML) && !shadowRoots().length) return false;
  tools.controls(true);
  for (const wall of walls) tools.hideLayer(wall);
  return walls.size > 0 && window !== top && document.body.innerText.length < (walls.has(document.body) ? 6000 : 10);
};
