// Runs in every frame before the page's own scripts. crawler/browser/tab.py calls what it defines.
(() => {
  const SOON_MS = 3000; // a timer that is set further ahead does not hold the page up
  const STEP_MS = 50;
  const MOST_CHARACTERS = 8_000_000;
  const { setTimeout: later, clearTimeout: forget } = window;
  const timers = new Set();
  const opened = [];
  let changedAt = performance.now();

  window.setTimeout = function (action, delay, ...rest) {
    const id = later(action, delay, ...rest);
    if (!(delay > SOON_MS)) {
      timers.add(id);
      later(() => timers.delete(id), delay);
    }
    return id;
  };
  window.clearTimeout = (id) => void (timers.delete(id), forget(id));
  window.open = (url) => (opened.push(URL.canParse(url ?? "", document.baseURI) ? new URL(url ?? "", document.baseURI).href : ""), null);
  // These do not go through a proxy.
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];
  new MutationObserver(() => (changedAt = performance.now())).observe(document, { childList: true, characterData: true, subtree: true });

  const pause = () => new Promise((resolve) => later(() => requestAnimationFrame(resolve), STEP_MS));

  function roots(root = document) {
    return [root, ...[...root.querySelectorAll("*")].flatMap((element) => (element.shadowRoot ? roots(element.shadowRoot) : []))];
  }

  // The page itself, and any large pane that scrolls within it.
  function scrollers() {
    const panes = [...document.querySelectorAll("body, main, div, section, article, ul")].filter(
      (pane) =>
        pane.clientHeight > innerHeight / 3 && pane.scrollHeight > pane.clientHeight + 50 && /auto|scroll/.test(getComputedStyle(pane).overflowY),
    );
    return [document.scrollingElement, ...panes.slice(0, 3)].filter(Boolean);
  }

  // Links that an application may answer without loading a page. Those that stand for a form are left alone.
  function routes() {
    const acting = "[download], [data-method], [data-turbo-method], [hx-post], [hx-put], [hx-patch], [hx-delete]";
    return roots()
      .flatMap((root) => [...root.querySelectorAll("a[href]")])
      .filter((link) => link.origin === location.origin && ["", "_self"].includes(link.target) && !link.matches(acting));
  }

  const tools = {
    activity: () => ({ loaded: document.readyState === "complete", timers: timers.size, still: (performance.now() - changedAt) / 1000 }),

    async scrollDown(screens) {
      let taken = 0;
      for (const pane of scrollers()) {
        for (let top = -1; taken < screens && top !== pane.scrollTop; ) {
          top = pane.scrollTop;
          pane.scrollBy({ top: 0.9 * Math.min(pane.clientHeight, innerHeight), behavior: "instant" });
          if (top !== pane.scrollTop) (taken++, await pause());
        }
      }
      return taken;
    },

    async scrollBack() {
      for (const pane of scrollers()) pane.scrollTo({ top: 0, behavior: "instant" });
      await pause();
    },

    read() {
      const shadows = roots().slice(1);
      const shown = [document.body, ...shadows.flatMap((root) => [...root.children])].filter((element) => element?.checkVisibility());
      return {
        url: location.href,
        base: document.baseURI,
        title: document.title.slice(0, 1000),
        text: shown.map((element) => element.innerText ?? "").join("\n").slice(0, MOST_CHARACTERS),
        html: [document.documentElement?.outerHTML, ...shadows.map((root) => root.innerHTML)].join("").slice(0, MOST_CHARACTERS),
        routes: [...new Set(routes().map((link) => link.href))].slice(0, 2000),
        opened: opened.splice(0).slice(0, 100),
      };
    },

    // True if the page answered the click itself.
    click(url) {
      const link = routes().find((each) => each.href === url);
      if (!link) return false;
      const before = location.href;
      let handled = false;
      const last = (event) => {
        handled = event.defaultPrevented;
        if (url.split("#")[0] !== before.split("#")[0]) event.preventDefault();
      };
      addEventListener("click", last);
      link.click();
      removeEventListener("click", last);
      return handled || location.href !== before;
    },

    async back() {
      if (window.navigation?.canGoBack) history.back();
      await pause();
    },
  };
  Object.defineProperty(window, Symbol.for("gleanery"), { value: Object.freeze(tools) });
})();
