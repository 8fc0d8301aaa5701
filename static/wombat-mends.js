// Mends what ordinary pages trip over in wombat.js, which rewrites their scripts' calls. worker.js adds this function's text to it.
function mendWombat() {
  // It needs to be told the window, which a bare addEventListener("message", ...) does not name.
  function mendListeners() {
    for (const name of ["addEventListener", "removeEventListener"]) {
      const given = EventTarget.prototype[name];
      EventTarget.prototype[name] = function (...rest) {
        return given.apply(this ?? window, rest);
      };
    }
  }

  // It puts off opening a request until that is sent, and some libraries send only a request that is open.
  function mendRequests() {
    const { prototype } = XMLHttpRequest;
    const state = Object.getOwnPropertyDescriptor(prototype, "readyState");
    const waiting = new WeakSet();
    for (const name of ["open", "send", "abort"]) {
      const given = prototype[name];
      prototype[name] = function (...rest) {
        waiting[name === "open" ? "add" : "delete"](this);
        return given.apply(this, rest);
      };
    }
    Object.defineProperty(prototype, "readyState", {
      ...state,
      get() {
        return waiting.has(this) ? XMLHttpRequest.OPENED : state.get.call(this);
      },
    });
  }

  // Scripts get a stand-in for the window, which it turns back for a mouse event but not for these.
  function mendEvents() {
    // The details may be another event, whose getters work only on itself.
    const withView = (details, view) => new Proxy({}, { get: (_, key) => (key === "view" ? view : details[key]) });
    for (const name of ["PointerEvent", "DragEvent"]) {
      window[name] = new Proxy(window[name], {
        construct(given, [type, details], kind) {
          const view = details?.view?.__WBProxyRealObj__;
          return Reflect.construct(given, [type, view ? withView(details, view) : details], kind);
        },
      });
    }
  }

  const start = window._WBWombatInit;
  let isMended = false;
  window._WBWombatInit = (info) => {
    start.call(window, info);
    if (isMended) return;
    isMended = true;
    mendListeners();
    mendRequests();
    mendEvents();
  };
}
