// An archived feed's list: shows the page of it that holds the item named in the address, such as #item-120.

async function showItem() {
  const { hash, href } = location;
  const number = hash.match(/^#item-(\d{1,6})$/)?.[1] ?? "1";
  const [, timestamp, url] = href.match(/\/web\/(\d*)[a-z]+_\/([^#]+)/) ?? [];
  if (url && !document.getElementById(`item-${number}`) && document.querySelector("nav")) {
    const response = await fetch(`/web/static/feed/${timestamp}/${number}/${url}`);
    const list = new DOMParser().parseFromString(await response.text(), "text/html");
    if (location.hash !== hash) return;
    // Written anew, since a player that another document made does not load.
    document.body.innerHTML = list.body.innerHTML;
  }
  document.querySelector(".wanted")?.classList.remove("wanted");
  const item = hash && document.getElementById(`item-${number}`);
  if (item) {
    item.classList.add("wanted");
    item.tabIndex = -1;
    item.focus({ preventScroll: true });
    item.scrollIntoView();
  }
  parent.postMessage({ wb_type: "hashchange" }, location.origin); // the frame page shows the address
}

addEventListener("hashchange", showItem);
showItem();
