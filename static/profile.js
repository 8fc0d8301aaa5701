// Keeps a profile form's shortcut and its fields in step.
document.addEventListener("input", ({ target }) => {
  const profile = target.closest("[data-profile]");
  if (!profile) return;
  const presets = JSON.parse(profile.dataset.presets);
  const field = (name) => target.form.elements[`${profile.dataset.profile}-${name}`];
  const property = (name) => (field(name).type === "checkbox" ? "checked" : "value");
  const shortcut = field("shortcut");
  if (target === shortcut) {
    for (const [name, value] of Object.entries(presets[shortcut.value] ?? {})) field(name)[property(name)] = value ?? "";
    if (shortcut.value === "custom") profile.querySelector("[data-shape]").open = true;
  } else {
    const fits = (key) => Object.entries(presets[key]).every(([name, value]) => `${field(name)[property(name)]}` === `${value ?? ""}`);
    shortcut.value = Object.keys(presets).find((key) => key && fits(key)) ?? "custom";
  }
});
