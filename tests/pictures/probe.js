// Appended to a page by browser_spec.lua: uses it as a reader would, and leaves what it saw in the
// document as JSON.
addEventListener("load", () => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const hover = (element) => {
    element.dispatchEvent(new PointerEvent("pointermove", { bubbles: true }));
    const tip = document.getElementById("tip");
    return tip.hidden ? "" : tip.textContent;
  };
  const isDrawn = (shape) => {
    const box = shape.getBoundingClientRect(), style = getComputedStyle(shape);
    const colour = style.fill === "none" ? style.stroke : style.fill;
    return box.width > 0 && colour !== "none" && colour !== "rgb(0, 0, 0)";
  };
  const seen = {
    background: getComputedStyle(document.body).backgroundColor,
    text: document.querySelector("main").textContent,
    tags: [...new Set(all("main *").map((element) => element.localName))],
    attributes: [...new Set(all("main *").flatMap((element) => element.getAttributeNames()))],
    loaded: performance.getEntriesByType("resource").length,
    brokenLinks: all("a").filter((a) => !document.getElementById(a.hash.slice(1))).length,
    charts: all("figure").map((figure) => ({
      kind: figure.className,
      drawn: all("svg .fill, svg .line, svg .frame rect", figure).filter(isDrawn).length,
      tips: all("svg [data-tip]", figure).slice(0, 30).map(hover),
    })),
  };

  const title = all("th").find((th) => th.textContent === "thread_name");
  const table = title.closest("table"), titles = all("th", table);
  const time = titles.find((th) => th.dataset.unit === "ns");
  const column = (th) => all("tbody tr", table).map((row) => row.cells[th.cellIndex]);
  const click = (th) => {
    th.querySelector("button").click();
    return column(th).map((cell) => cell.textContent);
  };
  seen.byName = click(title);
  seen.byTime = click(time);
  seen.byTimeAgain = click(time);
  seen.cellTip = hover(column(time)[0]);

  const frames = all(".frame"), width = (frame) => frame.width.baseVal.valueInSpecifiedUnits;
  frames[1]?.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  seen.zoomed = frames.slice(0, 3).map((frame) => Math.round(width(frame)));

  const timeline = document.getElementById("timeline");
  const firstCanvas = () => timeline.querySelector(".list canvas");
  const view = () => {
    const canvas = firstCanvas();
    const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    return {
      from: Number(timeline.dataset.from),
      to: Number(timeline.dataset.to),
      first: timeline.querySelector(".names b").textContent,
      painted: pixels.filter((value, i) => i % 4 === 3 && value > 200).length,
    };
  };
  const turnWheel = (how) => {
    const { left, width } = firstCanvas().getBoundingClientRect();
    const where = { bubbles: true, cancelable: true, clientX: left + width / 2 };
    firstCanvas().dispatchEvent(new WheelEvent("wheel", { ...where, ...how }));
  };
  seen.timeline = timeline && [
    () => {},
    () => document.querySelector("[data-finding]")?.click(),
    () => turnWheel({ deltaY: -240 }),
    () => turnWheel({ deltaY: 100, shiftKey: true }),
  ].map((act) => {
    act();
    return view();
  });

  seen.pwned = window.pwned ?? 0;
  seen.errors = window.errors;
  document.body.textContent = "SEEN " + encodeURIComponent(JSON.stringify(seen));
});
window.errors = [];
addEventListener("error", (event) => window.errors.push(event.message));
