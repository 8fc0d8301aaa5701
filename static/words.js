// Underlines each of our words where the page first uses it, and shows its meaning under the pointer or a finger.
// The page's text is left as it is. Without this script, and for a keyboard, the meanings are at the foot of the page.
{
  let marks = [];
  const tip = Object.assign(document.createElement("div"), { className: "meaning", ariaHidden: "true" });

  const rangeOf = ({ text, start, end }, nodes) => {
    const word = text.slice(start, end);
    const inPhrase = text.split(" ").length > 2;
    const tidy = (node) => node.data.replace(/\s+/g, " ").trim();
    const node = nodes.find((each) => (inPhrase ? tidy(each).includes(text) : tidy(each) === text));
    if (!node) return null;
    const from = Math.max(node.data.indexOf(text), 0) + Number(start);
    const at = node.data.indexOf(word, from);
    if (at < 0) return null;
    const range = new Range();
    range.setStart(node, at);
    range.setEnd(node, at + word.length);
    return range;
  };

  const mark = () => {
    const nodes = [];
    const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      if (!walker.currentNode.parentElement.closest(".words, nav, select, textarea, svg")) nodes.push(walker.currentNode);
    }
    marks = [...document.querySelectorAll(".words [data-text]")]
      .map((item) => ({ item, range: rangeOf(item.dataset, nodes) }))
      .filter(({ range }) => range);
    // A line in a button or a link would be taken for part of it.
    const lined = marks.map(({ range }) => range).filter((range) => !range.startContainer.parentElement.closest("a, button, .badge"));
    CSS.highlights?.set("word", new Highlight(...lined));
  };

  const explain = ({ clientX: x, clientY: y, target, buttons, pointerType }) => {
    const under = (box) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom + 4;
    const found = marks.find(({ range }) => target === range.startContainer.parentElement && [...range.getClientRects()].some(under));
    if (!found || (buttons && pointerType === "mouse")) return tip.remove();
    const box = found.range.getBoundingClientRect();
    tip.innerHTML = found.item.innerHTML;
    document.body.append(tip);
    tip.style.left = `${scrollX + Math.max(8, Math.min(box.left, document.body.clientWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${scrollY + box.bottom + 6}px`;
  };

  mark();
  document.addEventListener("htmx:afterSettle", mark);
  document.addEventListener("pointermove", explain);
  document.addEventListener("pointerdown", explain);
  document.addEventListener("keydown", () => tip.remove());
}
