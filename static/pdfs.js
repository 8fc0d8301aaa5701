// Shows a PDF file that is in an <embed> or an <object>. worker.js adds this function's text to wombat.js.
// The policy forbids both elements, since they bypass the worker. wabac.js makes frames of some, but sandboxes those
// that state no type, and a browser shows no PDF file in a sandbox.
function mendPdfs() {
  // Taken before wombat.js replaces them.
  const { MutationObserver } = window;
  const { matches, querySelectorAll, replaceWith, setAttribute } = Element.prototype;
  const candidates = 'embed[src], object[data], iframe[src][sandbox="allow-same-origin allow-scripts"]';
  const tried = new WeakMap();

  async function isPdf(element, address) {
    const type = element.getAttribute("type") ?? "";
    if (/pdf/i.test(type)) return true;
    if (/^(?!application\/octet-stream)(application|audio|video|image)\//i.test(type)) return false;
    const response = await fetch(address, { method: "HEAD" }).catch(() => null);
    return /^application\/(x-)?pdf/i.test(response?.headers.get("Content-Type"));
  }

  async function mend(element) {
    const address = element.getAttribute(element.localName === "object" ? "data" : "src");
    if (!address || tried.get(element) === address) return;
    tried.set(element, address);
    if (!(await isPdf(element, address)) || tried.get(element) !== address) return;
    const frame = document.createElement("iframe");
    for (const { name, value } of element.attributes) {
      if (/^(id|name|class|style|title|width|height|align|hidden|aria-[a-z]+)$/.test(name)) setAttribute.call(frame, name, value);
    }
    setAttribute.call(frame, "frameborder", "0");
    frame.src = address;
    replaceWith.call(element, frame);
  }

  function look(node) {
    if (node.nodeType !== Node.ELEMENT_NODE) return;
    if (matches.call(node, candidates)) mend(node);
    if (node.firstElementChild) querySelectorAll.call(node, candidates).forEach(mend);
  }

  new MutationObserver((records) => {
    for (const { type, target, addedNodes } of records) (type === "attributes" ? [target] : addedNodes).forEach(look);
  }).observe(document, { childList: true, subtree: true, attributeFilter: ["src", "data"] });
}
