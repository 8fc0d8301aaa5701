// The replay frame: starts wabac.js, points the iframe at the archived page, and keeps the banner true.

const frame = document.querySelector("iframe");
const banner = document.getElementById("banner");
const application = new URL(banner.querySelector(".brand").href).origin;
const prefix = `${location.origin}/web/`;
const name = "archive";

async function startWorker() {
  await navigator.serviceWorker.register(`${prefix}sw.js?replayPrefix=&root=${name}`, { scope: prefix });
  const registration = await navigator.serviceWorker.ready;
  await new Promise((resolve) => {
    navigator.serviceWorker.onmessage = ({ data }) => data.msg_type === "collAdded" && resolve();
    // After a hard reload the page has no controller, so address the worker itself.
    registration.active.postMessage({
      msg_type: "addColl",
      name,
      type: "live",
      root: true,
      skipExisting: true,
      file: { sourceUrl: "proxy:" },
      extraConfig: {
        prefix: "",
        isLive: false,
        archivePrefix: prefix,
        archiveMod: "rec_", // FOR_WORKER in access/replay/raw.py
        noPostToGet: true,
        baseUrl: prefix,
        baseUrlAppendReplay: true,
      },
    });
  });
}

// The timestamp and URL in the iframe's own address, which the archived page cannot misreport.
function framed() {
  try {
    const { href, hash } = frame.contentWindow.location;
    const [, timestamp, url] = href.slice(prefix.length).match(/^(\d*)[a-z]+_\/([^#]+)/);
    return { timestamp, url, hash };
  } catch {
    return null; // not an archived page: the browser has refused to load it
  }
}

let described = frame.dataset.url; // the page that the banner is about
let asked = frame.dataset.asked; // the time in the address that the reader came by, until its page is shown

async function describePage() {
  const page = framed();
  if (!page) return;
  const firstAsked = asked;
  asked = "";
  if (page.url !== described) {
    const headers = { "X-Proxy-Referer": described }; // a missing page is reported under the one that led to it
    if (firstAsked) headers["X-Gleanery-Asked"] = firstAsked;
    described = page.url;
    const response = await fetch(`${prefix}static/banner/${page.timestamp}/${page.url}`, { headers });
    const html = await response.text();
    if (!response.ok || page.url !== described) return;
    // An unlisted link may have the page in another of its captures.
    const onward = new DOMParser().parseFromString(html, "text/html").getElementById("onward")?.getAttribute("href");
    if (onward) {
      described = "";
      return frame.contentWindow.location.replace(onward.replace(/\d+/, "$&mp_") + page.hash);
    }
    banner.innerHTML = html;
    showFold();
    frame.hidden = Boolean(banner.querySelector(".absent"));
    document.title = banner.firstElementChild.dataset.title ?? banner.querySelector("h1").textContent;
  }
  showAddress();
}

function showAddress() {
  const page = framed();
  if (!page) return;
  const address = document.getElementById("address");
  if (address) address.textContent = page.url;
  const timestamp = banner.firstElementChild.dataset.timestamp || page.timestamp;
  history.replaceState(null, "", `${prefix}${timestamp}/${page.url}${page.hash}`);
  const cite = document.getElementById("cite");
  if (cite) cite.href = `/cite/${timestamp}/${page.url}`;
}

// A folded banner keeps one line, with the date. It stays folded for as long as the tab is open.
function showFold() {
  const button = document.getElementById("fold");
  if (!button) return;
  const isFolded = banner.classList.contains("folded");
  button.hidden = false;
  button.ariaExpanded = String(!isFolded);
  button.firstElementChild.textContent = isFolded ? button.dataset.unfold : button.dataset.fold;
}

function storage() {
  try {
    return sessionStorage;
  } catch {
    return {}; // the browser forbids it
  }
}

banner.classList.toggle("folded", storage().gleaneryFolded === "true");
showFold();
banner.addEventListener("click", ({ target }) => {
  if (!target.closest("#fold")) return;
  storage().gleaneryFolded = banner.classList.toggle("folded");
  showFold();
});

frame.addEventListener("load", describePage);
addEventListener("message", ({ source, data }) => {
  if (source !== frame.contentWindow) return;
  if (data?.wb_type === "load") describePage();
  // A script has changed the address, to one that need not be in the archive.
  if (["replace-url", "hashchange"].includes(data?.wb_type)) showAddress();
});

// A script that breaks out of its frame gets the archived copy of where it was going.
window.navigation?.addEventListener("navigate", (event) => {
  const { origin, href, protocol } = new URL(event.destination.url);
  if (origin === location.origin || (origin === application && event.userInitiated)) return;
  event.preventDefault();
  if (protocol.startsWith("http")) frame.src = `${prefix}${framed()?.timestamp ?? frame.dataset.timestamp}mp_/${href}`;
});

// In a repair, the banner counts what has been added.
async function countRepairs() {
  const key = document.getElementById("repair")?.dataset.key;
  if (!key) return;
  const response = await fetch(`${prefix}static/repair/${key}`).catch(() => null);
  const text = response?.ok && (await response.text()).trim();
  const counter = document.getElementById("repair");
  if (text && counter && counter.textContent !== text) counter.textContent = text;
  setTimeout(countRepairs, 1000);
}
countRepairs();

// On a first visit the worker has to be fetched, and an empty frame would look like an empty capture.
const loading = document.getElementById("loading");
loading.hidden = Boolean(navigator.serviceWorker?.controller);

startWorker()
  .then(
    () => (frame.src = `${prefix}${frame.dataset.timestamp}mp_/${frame.dataset.url}${location.hash}`),
    () => (document.getElementById("no-worker").hidden = false),
  )
  .finally(() => (loading.hidden = true));
