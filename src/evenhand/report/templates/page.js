// Every figure was worked out and written when the report was made. This only puts them in place.
for (const slider of document.querySelectorAll(".slider")) {
  const steps = JSON.parse(slider.querySelector("script").textContent);
  const input = slider.querySelector("input");
  const rows = slider.querySelector("tbody").rows;
  input.setAttribute("aria-valuetext", steps[input.value][0]);
  input.addEventListener("input", () => {
    const [label, figures] = steps[input.value];
    slider.querySelector("output").textContent = label;
    input.setAttribute("aria-valuetext", label);
    figures.forEach((cells, row) => cells.forEach(([text, aside], column) => {
      const small = document.createElement("small");
      small.textContent = aside;
      rows[row].cells[column + 1].replaceChildren(text, " ", small);
    }));
  });
}
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details")) folded.open = true;
});
