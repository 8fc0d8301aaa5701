// Reports what a page shows, and follows its links.
const MOST_CHARACTERS = 8_000_000;
const MAX_LINES = 500_000;
const STANDS_FOR_FORM = "[data-method]:not([data-method=get i]), [data-turbo-method]:not([data-turbo-method=get i]), [data-confirm]";

const linesMet = new Set();
let newLines = []; // since the last reading
let linesShown = new Set();
let linesGone = 0;
let changesRead = -1;

const shadowRoots = untilChanged(() => allElements().map((element) => shadows.get(element)).filter(Boolean));
const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();

function innerTexts() {
  const parts = [document.body, ...shadowRoots().flatMap((root) => [...root.childNodes])];
  const textOf = (node) => (node.nodeType === Node.TEXT_NODE ? node.data : node.checkVisibility?.() ? node.innerText : "");
  return parts.filter(Boolean).map(textOf).filter(Boolean);
}

// The readings of ruby would stand in the middle of words, so they are hidden for a moment, and put last.
function textShown() {
  const roots = [document, ...shadowRoots()].filter((root) => root.querySelector("rt"));
  if (!roots.length) return innerTexts().join("\n").slice(0, MOST_CHARACTERS);
  const rubies = roots.flatMap((root) => [...root.querySelectorAll("ruby:not(ruby ruby)")]).filter((ruby) => ruby.checkVisibility());
  const readings = rubies.map((ruby) => [...ruby.querySelectorAll("rt")].map((note) => tidy(note.textContent)).join(""));
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("rt, rtc, rp { display: none !important }");
  for (const root of roots) root.adoptedStyleSheets.push(sheet);
  const texts = innerTexts();
  for (const root of roots) root.adoptedStyleSheets.pop();
  return [...texts, ...new Set(readings.filter(Boolean))].join("\n").slice(0, MOST_CHARACTERS);
}

// Keeps the lines that are new, since the next press or scroll may replace them.
function collectLines() {
  if (changesRead === changes) return;
  changesRead = changes;
  const lines = new Set(textShown().split("\n"));
  const gone = [...linesShown].filter((line) => !lines.has(line));
  const lastGone = ` ${tidy(gone.slice(0, 200).join(" "))} `;
  linesGone += gone.length;
  for (const line of lines) {
    if (linesMet.has(line) || linesMet.size > MAX_LINES) continue;
    linesMet.add(line);
    if (lastGone.includes(` ${tidy(line)} `)) continue; // it is what a press has left of a longer line
    // Of a long line that has grown, only the end is new.
    const start = gone.slice(0, 20).find((each) => each.length > 200 && line.startsWith(each)) ?? "";
    newLines.push(line.slice(start.lastIndexOf(" ") + 1));
  }
  linesShown = lines;
}

// Links that an application may answer without loading a page.
function routeLinks() {
  const leftAlone = `[download], [hx-post], [hx-put], [hx-patch], [hx-delete], ${STANDS_FOR_FORM}`;
  return allElements().filter(
    (link) => link.localName === "a" && link.origin === location.origin && ["", "_self"].includes(link.target) && !link.matches(leftAlone),
  );
}

const routesMet = new Set();

function report(text, html, links) {
  const routes = {};
  for (const link of links.slice(0, 5000)) {
    routes[link.href] ??= tidy(link.textContent || link.ariaLabel).slice(0, 100);
    routesMet.add(link.href);
  }
  return {
    url: location.href,
    base: document.baseURI,
    title: document.title.slice(0, 1000),
    text: text.slice(0, MOST_CHARACTERS),
    html: html.join("").slice(0, MOST_CHARACTERS),
    routes,
    opened: opened.splice(0),
    beacons: beacons.splice(0),
  };
}

tools.read = () => {
  // What has left the page again, as the rows of a long list do, is left for `news`.
  for (const elements of [added, altered]) for (const element of elements) if (element.isConnected) elements.delete(element);
  const text = textShown();
  linesShown = new Set(text.split("\n"));
  for (const line of linesShown) linesMet.add(line);
  newLines = newLines.filter((line) => !linesShown.has(line));
  changesRead = changes;
  return report(text, [document.documentElement?.outerHTML, ...shadowRoots().map((root) => root.innerHTML)], routeLinks());
};

// The same, of only what has appeared since the last reading.
tools.news = () => {
  collectLines();
  const outermost = [...added].filter((element) => !lineage(element).slice(1).some((ancestor) => added.has(ancestor)));
  const inert = document.implementation.createHTMLDocument(); // where a copy loads nothing
  const tags = [...altered].filter((element) => !element.localName.includes("-")).map((element) => inert.importNode(element).outerHTML);
  const links = added.size ? routeLinks().filter((link) => !routesMet.has(link.href)) : [];
  const news = report(newLines.splice(0).join("\n"), [...outermost.map((element) => element.outerHTML), ...tags], links);
  news.gone = linesGone;
  linesGone = 0;
  added.clear();
  altered.clear();
  return news;
};

// Runs `act`, which clicks. Returns whether the page answered the click itself; if not, no link is followed.
function keepingInPlace(act) {
  let isHandled = false;
  const last = (event) => {
    isHandled = event.defaultPrevented;
    const link = event.composedPath().find((each) => each.localName === "a" && each.href);
    const stays = !link || link.protocol === "javascript:" || (link.hash && `${link.href}`.split("#")[0] === location.href.split("#")[0]);
    if (!stays) event.preventDefault();
  };
  listen.call(window, "click", last);
  act();
  removeEventListener("click", last);
  return isHandled;
}

// Returns whether the page answered the click itself.
// With `mustGo`, an address whose link is no longer shown is entered in the history, as the Back button would.
tools.click = ([url, mustGo]) => {
  const link = routeLinks().find((each) => each.href === url);
  const before = location.href;
  tools.beginRound();
  let isHandled = false;
  if (link) {
    isHandled = keepingInPlace(() => link.click());
  } else if (mustGo && url.split("#")[0] === before.split("#")[0]) {
    location.href = url;
  } else if (mustGo) {
    history.pushState(null, "", url);
    dispatchEvent(new PopStateEvent("popstate"));
  }
  return isHandled || location.href !== before;
};

tools.back = async () => {
  if (window.navigation?.canGoBack !== false) history.back();
  await sleep(50);
};

tools.storage = () => [{ ...localStorage }, { ...sessionStorage }];

tools.restoreStorage = (saved) =>
  [localStorage, sessionStorage].forEach((storage, index) => {
    storage.clear();
    for (const [name, value] of Object.entries(saved[index])) storage.setItem(name, value);
  });
