// Copies a citation. Where the browser refuses, the text is left selected for the reader to copy.
for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    const text = document.getElementById(button.dataset.copy);
    getSelection().selectAllChildren(text);
    await navigator.clipboard?.writeText(text.textContent).then(
      () => (button.nextElementSibling.textContent = button.dataset.done),
      () => {},
    );
  });
}
