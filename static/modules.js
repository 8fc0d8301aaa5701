// Makes import maps and import() work in archived pages. worker.js adds this function's text to wombat.js.
// wabac.js leaves a map's "./" addresses as they are, and its import() knows neither a map's prefixes nor its scopes.
function mendModules() {
  // Taken before wombat.js replaces them.
  const { URL, MutationObserver } = window;
  const text = Object.getOwnPropertyDescriptor(Node.prototype, "textContent");
  const start = window._WBWombatInit;
  const scopes = {}; // by archived prefix, as the browser has them
  let prefix;

  const isAddress = (specifier) => /^(\.{0,2}\/|https?:)/.test(specifier);
  const original = (url) => url.replace(/^.*?\/web\/\d*[a-z]+_\//, "");
  const archived = (url, base, modifier = "esm_") => `${prefix}${modifier}/${new URL(original(url), original(base))}`;
  const mended = (specifier, base = document.baseURI) =>
    typeof specifier === "string" && isAddress(specifier) ? archived(specifier, base) : specifier;
  const mendedAll = (imports = {}) => Object.fromEntries(Object.entries(imports).map((pair) => pair.map((each) => mended(each))));

  function mendMap(script) {
    const map = JSON.parse(text.get.call(script));
    const own = {};
    for (const [scope, imports] of Object.entries(map.scopes ?? {})) {
      // An inline module has its page's address.
      for (const modifier of ["esm_", "mp_"]) own[archived(scope, document.baseURI, modifier)] = mendedAll(imports);
    }
    Object.assign(scopes, own);
    text.set.call(script, JSON.stringify({ imports: mendedAll(map.imports), scopes: own }));
  }

  // The parser lets observers run just before it reads a map.
  function watchForMaps() {
    const done = new WeakSet();
    const observer = new MutationObserver((records) => {
      for (const { target } of records) {
        const script = target.nodeType === Node.TEXT_NODE ? target.parentNode : target;
        if (script?.type !== "importmap" || done.has(script)) continue;
        try {
          mendMap(script);
          done.add(script);
        } catch {
          // The rest of it has yet to come, or it was broken on the live site too.
        }
      }
    });
    observer.observe(document, { childList: true, characterData: true, subtree: true });
    addEventListener("DOMContentLoaded", () => observer.disconnect());
  }

  const covering = (keys, name) =>
    keys.filter((key) => key === name || (key.endsWith("/") && name.startsWith(key))).sort((a, b) => b.length - a.length);

  // The browser applies the rest of the map itself. For scopes, it would go by this script and not by the caller.
  function inScopes(specifier, caller) {
    for (const scope of covering(Object.keys(scopes), caller)) {
      const [key] = covering(Object.keys(scopes[scope]), specifier);
      if (key) return scopes[scope][key] + specifier.slice(key.length);
    }
    return specifier;
  }

  // Only a module knows its own address. A classic script's is on the stack.
  function callingScript() {
    const frames = new Error().stack.match(/https?:\/\/\S+?(?=:\d+:\d+)/g) ?? [];
    const caller = frames.find((url) => url.startsWith(prefix));
    return !caller || caller === location.href.split("#")[0] ? document.baseURI : caller;
  }

  async function importModule(...given) {
    // In a script that a page wrote itself, wombat.js gives no base.
    const [base, specifier, options] = given.length === 1 ? [null, ...given] : given;
    const caller = base ?? callingScript();
    return import(inScopes(mended(String(specifier), caller), archived(caller, document.baseURI)), options);
  }

  window._WBWombatInit = (info) => {
    prefix = info.prefix + info.request_ts;
    watchForMaps();
    start.call(window, info);
    window.____wb_rewrite_import__ = importModule;
  };
}
