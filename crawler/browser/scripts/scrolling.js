// Scrolls through a page. It lingers only where something waits to come into sight.
const LINGER_MS = 50;
const MAX_STOPS = 10; // in one call
const WATCHFUL_SCREENS = 5; // after a change, in which a page that listens to scrolling gets time to answer
const TOLD_SCREENS = 20; // after those, of which it is told without waiting. It hears of the rest at the end
const LAZY = "[loading=lazy], [data-src], [data-srcset], [data-original], [data-bg], [data-lazy], img:not([src])";

const awaited = new Set(); // elements that a script wants to see
const sightings = new WeakMap(); // where each was in the page
const { observe, unobserve } = IntersectionObserver.prototype;
IntersectionObserver.prototype.observe = function (element) {
  observe.call(this, element);
  awaited.add(element);
};

IntersectionObserver.prototype.unobserve = function (element) {
  unobserve.call(this, element);
  awaited.delete(element);
};

const markSighted = (element) => sightings.set(element, element.offsetTop);

function unsighted() {
  for (const element of awaited) if (!element.isConnected && sightings.has(element)) awaited.delete(element);
  // The mark at the end of a feed moves down with each load, and must be seen again.
  for (const element of awaited) if (element.offsetTop > sightings.get(element) + 100 && element.childElementCount < 3) sightings.delete(element);
  return [...awaited, ...document.querySelectorAll(LAZY)].filter((element) => !sightings.has(element) && element.checkVisibility());
}

function sight(elements) {
  const inSight = elements.filter((element) => {
    const box = element.getBoundingClientRect();
    return !sightings.has(element) && box.bottom >= 0 && box.top <= innerHeight && box.right >= 0 && box.left <= innerWidth;
  });
  inSight.forEach(markSighted);
  return inSight.length > 0;
}

// The page itself, and the panes within it that are large or listen to their scrolling.
const scrollers = untilChanged(() => {
  const panes = allElements().filter(
    (pane) =>
      (hears(pane, "scroll") || (/^(body|main|div|section|article|ul)$/.test(pane.localName) && pane.clientHeight > innerHeight / 3)) &&
      pane.scrollHeight > pane.clientHeight + 50 &&
      /auto|scroll/.test(getComputedStyle(pane).overflowY),
  );
  return [document.scrollingElement, ...panes.slice(0, 5)].filter(Boolean);
});

async function linger() {
  await painted();
  await sleep(LINGER_MS);
  collectLines();
}

tools.extent = () => ({ height: scrollers().reduce((sum, pane) => sum + pane.scrollHeight, 0), unsighted: unsighted().length });

// Scrolls on towards the end. Returns whether anything moved, and whether the page may answer that.
tools.scrollDown = async () => {
  const waiting = unsighted();
  let hasMoved = false;
  let isHeard = false;
  let stops = 0;
  sight(waiting);
  for (const pane of scrollers()) {
    const target = pane === document.scrollingElement ? document : pane;
    const isListening = hears(target, "scroll") || (target === document && hears(window, "scroll"));
    const end = pane.scrollHeight; // what it gains meanwhile is for the next call
    for (let screens = 0, watchful = WATCHFUL_SCREENS; stops < MAX_STOPS && screens < 2000 && pane.scrollTop < end; screens++) {
      const top = pane.scrollTop;
      const before = changedAt;
      pane.scrollBy({ top: 0.9 * Math.min(pane.clientHeight, innerHeight), behavior: "instant" });
      if (top === pane.scrollTop) break;
      hasMoved = true;
      isHeard ||= isListening;
      if (sight(waiting)) {
        stops++;
        await linger();
      } else if (isListening && watchful-- > 0) {
        await painted();
      } else if (isListening && watchful > -TOLD_SCREENS) {
        target.dispatchEvent(new Event("scroll", { bubbles: target === document }));
        await null; // lets the observer of changes run
      }
      if (changedAt !== before) {
        stops++;
        watchful = WATCHFUL_SCREENS;
        await linger();
      }
    }
  }
  // What is left lies off to the side, as in a strip of pictures.
  for (const element of waiting) {
    if (stops >= MAX_STOPS || sightings.has(element)) continue;
    const before = element.getBoundingClientRect();
    element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    const after = element.getBoundingClientRect();
    sight(waiting);
    markSighted(element);
    if (before.left === after.left && before.top === after.top) continue;
    hasMoved = true;
    stops++;
    await linger();
  }
  isHeard ||= hasMoved && awaited.size > 0;
  if (isHeard) await painted();
  return { hasMoved, isHeard: isHeard || stops > 0 };
};

tools.scrollBack = async () => {
  for (const pane of scrollers()) pane.scrollTo({ top: 0, left: 0, behavior: "instant" });
  await painted();
};
