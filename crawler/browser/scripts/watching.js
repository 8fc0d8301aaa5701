// Watches what a page does: its timers, listeners and changes.
// tab.py joins this folder's files in one function, which runs in every frame before the page's own scripts.
const SOON_MS = 3000; // a timer that is set further ahead does not hold the page up
const MAX_HURRIES = 3; // of timers that set one another
const MAX_LISTED = 100; // pop-ups and beacons, between two readings
const MAX_TOUCHED = 20_000;

const tools = {}; // what tab.py may call
Object.defineProperty(window, Symbol.for("gleanery"), { value: tools });

const { setTimeout: later, clearTimeout: forget, requestAnimationFrame: beforePaint } = window;
const listen = EventTarget.prototype.addEventListener;
const sleep = (ms) => new Promise((resolve) => later(resolve, ms));
// A frame that is out of sight is never painted.
const painted = () => Promise.race([new Promise((resolve) => beforePaint(() => later(resolve))), sleep(100)]);

// Timers. Each belongs to the round in which it, or the timer that set it, was set. Each press begins a round.
const timers = new Map();
let round = 0;
let running = null;

window.setTimeout = function (action, delay, ...rest) {
  if (delay > SOON_MS) return later(action, delay, ...rest);
  const timer = { due: performance.now() + (Number(delay) || 0), round: running?.round ?? round, hurries: running?.hurries ?? 0 };
  timer.run = () => {
    timers.delete(id);
    running = timer;
    try {
      if (typeof action === "function") action.apply(window, rest);
      else later(action);
    } finally {
      running = null;
    }
  };
  const id = later(timer.run, delay);
  timers.set(id, timer);
  return id;
};
window.clearTimeout = (id) => void (timers.delete(id), forget(id));

const timersOfRound = () => [...timers].filter(([, timer]) => timer.round === round);

function endingAnimations() {
  const isRunning = (animation) => animation.playState === "running" && animation.playbackRate;
  return document.getAnimations().filter((each) => isRunning(each) && Number.isFinite(each.effect?.getComputedTiming().endTime));
}

// Ends animations and runs the next timers now, so that nobody waits for them. Only call it while no request is open.
tools.hurry = () => {
  for (const animation of endingAnimations()) animation.finish();
  const waiting = timersOfRound().filter(([, timer]) => timer.hurries < MAX_HURRIES);
  const first = Math.min(...waiting.map(([, timer]) => timer.due));
  for (const [id, timer] of waiting) {
    if (timer.due > first + 50 || !timers.has(id)) continue;
    forget(id);
    timer.hurries++;
    try {
      timer.run();
    } catch {} // the page's own error
  }
};

// Ways out of the page, which are noted and not taken.
const opened = [];
const beacons = [];
function note(list, url) {
  if (url && list.length <= MAX_LISTED && URL.canParse(url, document.baseURI)) list.push(new URL(url, document.baseURI).href);
}
window.open = (url) => (note(opened, url), null);
navigator.sendBeacon = (url) => (note(beacons, url), true); // its answer cannot be read, so it is never a read
window.alert = window.print = () => {};
Element.prototype.requestFullscreen = async () => {};
window.confirm = () => false;
window.prompt = () => null;
// These do not go through a proxy.
for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];

// Changes.
const roles = new WeakMap(); // each element's role as a control, until it changes
const added = new Set(); // elements, since the last reading
const altered = new Set();
let changes = 0;
let changedAt = performance.now(); // the content
let stirredAt = changedAt; // anything, attributes too
const WATCHED = { childList: true, characterData: true, attributes: true, subtree: true };
const observer = new MutationObserver((records) => {
  changes++;
  stirredAt = performance.now();
  for (const record of records) {
    roles.delete(record.target);
    if (record.type !== "attributes") changedAt = stirredAt;
    else if (record.attributeName !== "class" && altered.size < MAX_TOUCHED) altered.add(record.target);
    for (const node of record.addedNodes) if (node.nodeType === Node.ELEMENT_NODE && added.size < MAX_TOUCHED) added.add(node);
  }
});
observer.observe(document, WATCHED);

tools.activity = () => ({
  loaded: document.readyState === "complete",
  timers: timersOfRound().length,
  animations: endingAnimations().length,
  still: (performance.now() - changedAt) / 1000,
  calm: (performance.now() - stirredAt) / 1000,
});

// Shadow roots, closed ones too.
const shadows = new WeakMap();
const { attachShadow } = Element.prototype;
Element.prototype.attachShadow = function (options) {
  const root = attachShadow.call(this, options);
  shadows.set(this, root);
  changes++;
  observer.observe(root, WATCHED);
  return root;
};

function shadowOf(element) {
  if (element.shadowRoot && !shadows.has(element)) {
    shadows.set(element, element.shadowRoot); // it was declared in the HTML
    observer.observe(element.shadowRoot, WATCHED);
  }
  return shadows.get(element);
}

function elementsIn(root, found = []) {
  for (const element of root.querySelectorAll("*")) {
    found.push(element);
    if (shadowOf(element)) elementsIn(shadowOf(element), found);
  }
  return found;
}

// Returns a function that computes its value again only after the page has changed.
function untilChanged(compute) {
  let value;
  let computedAt = -1;
  return () => {
    if (computedAt !== changes) value = compute();
    computedAt = changes;
    return value;
  };
}

const allElements = untilChanged(() => elementsIn(document));

const parentOf = (element) => element.assignedSlot ?? element.parentElement ?? element.parentNode?.host;

function lineage(element) {
  const found = [];
  for (let each = element; each; each = parentOf(each)) found.push(each);
  return found;
}

// Listeners.
const listeners = new WeakMap();
EventTarget.prototype.addEventListener = function (type, ...rest) {
  const target = this ?? window;
  const result = listen.call(target, type, ...rest);
  roles.delete(target);
  listeners.set(target, (listeners.get(target) ?? new Set()).add(type));
  return result;
};
const hears = (target, ...types) => types.some((type) => listeners.get(target)?.has(type) || target[`on${type}`]);
