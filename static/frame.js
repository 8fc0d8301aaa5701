// The replay frame: starts wabac.js, points the iframe at the archived page, and keeps the banner true.

const frame = document.querySelector("iframe");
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
        archiveMod: "id_",
        noPostToGet: true,
        baseUrl: prefix,
        baseUrlAppendReplay: true,
      },
    });
  });
}

// Archived scripts can send these messages too, so their values are checked and only ever shown as text.
function followNavigation({ source, data }) {
  if (source !== frame.contentWindow || !["load", "replace-url", "hashchange"].includes(data?.wb_type)) return;
  if (data.wb_type === "hashchange") return history.replaceState(null, "", new URL(`#${data.hash}`.replace("##", "#"), location));
  if (!/^https?:\/\//.test(data.url)) return;
  const timestamp = /^\d{14}$/.test(data.ts) ? data.ts : frame.dataset.timestamp;
  const at = new Date(timestamp.replace(/(....)(..)(..)(..)(..)(..)/, "$1-$2-$3T$4:$5:$6Z"));
  const { lang } = document.documentElement;
  const { timeZone } = frame.dataset;
  const captured = document.getElementById("captured");
  captured.dateTime = at.toISOString();
  captured.textContent = [
    at.toLocaleDateString(lang, { timeZone, dateStyle: "long" }),
    at.toLocaleTimeString(lang, { timeZone, hour: "2-digit", minute: "2-digit", timeZoneName: "short" }),
  ].join(", ");
  document.getElementById("address").textContent = data.url;
  document.getElementById("dates").href = `${prefix}*/${data.url}`;
  history.replaceState(null, "", `${prefix}${timestamp}/${data.url}`);
}

addEventListener("message", followNavigation);
startWorker().then(
  () => (frame.src = `${prefix}${frame.dataset.timestamp}mp_/${frame.dataset.url}${location.hash}`),
  () => (document.getElementById("no-worker").hidden = false),
);
