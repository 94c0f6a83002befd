const filter = document.getElementById("filter");
const entries = document.querySelectorAll("nav li");
// Schemas and examples repeat the same few words for every tool, so the filter leaves them out.
const tools = [...document.querySelectorAll("section")].map((section, place) => {
  const parts = section.querySelectorAll(":scope > :not(details, h3, pre, table), td");
  const text = [...parts].map((part) => part.textContent).join(" ").toLowerCase();
  return { section, entry: entries[place], text };
});

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const { section, entry, text } of tools) {
    const matches = words.every((word) => text.includes(word));
    section.hidden = entry.hidden = !matches;
    shown += matches;
  }
  document.getElementById("shown").textContent = shown;
  document.getElementById("none").hidden = shown > 0;
}

filter.addEventListener("input", applyFilter);
// After Back, a browser puts the text back into the box with no event, and may do so after `pageshow`.
addEventListener("pageshow", () => setTimeout(applyFilter));
