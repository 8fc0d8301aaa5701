// Works a control with the events that a reader's hand would cause. They go to that control, and never to one above it.
const HOVER = ["pointerover", "pointerenter", "mouseover", "mouseenter", "pointermove", "mousemove"];
const CLICK = ["pointerdown", "mousedown", "pointerup", "mouseup", "click"];

function fire(element, types) {
  const box = element.getBoundingClientRect();
  for (const type of types) {
    const Kind = type.startsWith("pointer") || type === "click" ? PointerEvent : MouseEvent;
    const where = { clientX: box.left + box.width / 2, clientY: box.top + box.height / 2, view: window };
    const how = { pointerId: 1, pointerType: "mouse", isPrimary: true, detail: type === "dblclick" ? 2 : 1, buttons: +type.endsWith("down") };
    element.dispatchEvent(new Kind(type, { bubbles: !type.endsWith("enter"), cancelable: true, composed: true, ...where, ...how }));
  }
}

const HANDS = {
  option(option) {
    option.selected = true;
    for (const type of ["input", "change"]) option.closest("select").dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
  },
  player(player) {
    player.muted = true;
    fire(player, CLICK);
    player.play().catch(() => {});
  },
  map: (map) => fire(map.querySelector("canvas") ?? map, ["dblclick"]),
  hover: (element) => fire(element, HOVER),
  field(field) {
    field.focus({ preventScroll: true });
    fire(field, CLICK);
  },
  button(element) {
    fire(element, HOVER);
    // A script that listens further up may expect the picture, or the link, to be what was hit.
    const inner = element.childElementCount === 1 && element.firstElementChild.localName === "img" ? element.firstElementChild : element;
    keepingInPlace(() => fire(inner, CLICK));
  },
};

// Returns the control with this key, unless it has gone or now says something else.
tools.element = (key) => {
  const control = known.get(key);
  return control?.element.isConnected && labelOf(control.element) === control.label ? control.element : null;
};

tools.beginRound = () => {
  round++;
  for (const player of document.querySelectorAll("video, audio")) player.pause(); // it has had time to name its film
};

// Returns whether the page changed at once, or null if the control has gone.
tools.press = async (key) => {
  const element = tools.element(key);
  if (!element) return null;
  const { role } = known.get(key);
  (role === "option" ? element.closest("select") : element).scrollIntoView({ block: "nearest", behavior: "instant" });
  tools.beginRound();
  lastPressed = element;
  const before = changes;
  (HANDS[role] ?? HANDS.button)(element);
  await painted();
  const hasChanged = changes !== before;
  // Styles alone may show more.
  if (role === "field" || element.matches("[href^='#'], [popovertarget]")) changes++;
  return hasChanged;
};
