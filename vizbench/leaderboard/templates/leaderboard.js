const filters = document.getElementById("filters");

function filter() {
  const { board, task, text, reproduced } = filters.elements;
  const wanted = text.value.trim().toLowerCase();
  for (const main of document.querySelectorAll("main")) {
    main.hidden = main.id !== board.value;
    for (const section of main.querySelectorAll("section")) {
      const rows = [...section.querySelectorAll("tbody")];
      for (const row of rows) {
        row.hidden =
          !row.dataset.text.toLowerCase().includes(wanted) ||
          (reproduced.checked && row.dataset.status !== "reproduced");
      }
      section.hidden =
        (task.value !== "" && section.dataset.task !== task.value) || rows.every((row) => row.hidden);
    }
    main.querySelector(".nothing").hidden = main.querySelector("section:not([hidden])") !== null;
  }
}

// The filter is kept after the # of the address, so that a link or a reload shows the same rows.
function readAddress() {
  const { board, task, text, reproduced } = filters.elements;
  const wanted = new URLSearchParams(location.hash.slice(1));
  for (const select of [board, task]) {
    select.value = wanted.get(select.name);
    if (select.selectedIndex < 0) select.selectedIndex = 0;
  }
  text.value = wanted.get("text") ?? "";
  reproduced.checked = wanted.has("reproduced");
  filter();
}

function writeAddress() {
  const chosen = [...new FormData(filters)].filter(([, value]) => value !== "");
  history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
}

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compare = (one, other) => {
    const [a, b] = [one, other].map((row) => row.rows[0].cells[heading.cellIndex]);
    return "value" in a.dataset
      ? a.dataset.value - b.dataset.value
      : a.textContent.localeCompare(b.textContent);
  };
  table.append(...[...table.tBodies].sort((a, b) => sign * compare(a, b)));
}

function toggleDetails(row) {
  const open = row.querySelector(".more");
  row.querySelector(".name").setAttribute("aria-expanded", !open);
  if (open) return open.remove();
  row.append(row.querySelector("template").content.cloneNode(true));
  fitDetails();
}

// A phone hides some columns, and spanning those too would bring them back as empty ones.
function fitDetails() {
  for (const more of document.querySelectorAll(".more")) {
    const cells = [...more.parentElement.rows[0].cells];
    more.cells[0].colSpan = cells.filter((cell) => getComputedStyle(cell).display !== "none").length;
  }
}

filters.addEventListener("input", filter);
filters.addEventListener("input", writeAddress);
filters.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", readAddress);
addEventListener("pageshow", readAddress); // going back restores the form's own values
readAddress();
addEventListener("resize", fitDetails);
document.addEventListener("click", ({ target }) => {
  if (target.matches("th button")) sortBy(target.parentElement);
  if (target.matches(".name, .thumb")) toggleDetails(target.closest("tbody"));
});
