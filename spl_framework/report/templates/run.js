"use strict";

function setUpGallery(gallery) {
  const player = gallery.querySelector(".player");
  const tiles = [...gallery.querySelectorAll(".tile")].map(tile => {
    const boxes = JSON.parse(tile.dataset.boxes);
    // With a slider, one box moves through the frames. Without one, all are drawn.
    const shown = (player ? boxes.slice(0, 1) : boxes).map(() => tile.appendChild(document.createElement("div")));
    return { boxes, shown };
  });
  const draw = frame => tiles.forEach(({ boxes, shown }) => shown.forEach((element, place) => {
    const [left, top, width, height, easy] = boxes[frame + place];
    element.className = easy ? "box" : "box hard";
    Object.assign(element.style, { left: `${left}%`, top: `${top}%`, width: `${width}%`, height: `${height}%` });
  }));
  if (!player) return draw(0);

  const frames = JSON.parse(player.dataset.frames);
  const [button, slider, output] = player.children;
  let timer = null;
  const show = frame => {
    slider.value = frame;
    output.textContent = frames[frame];
    draw(frame);
  };
  const pause = () => {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
  };
  slider.addEventListener("input", () => { pause(); show(slider.valueAsNumber); });
  button.addEventListener("click", () => {
    if (timer) return pause();
    if (slider.valueAsNumber === frames.length - 1) show(0);
    button.textContent = "Pause";
    timer = setInterval(() => slider.valueAsNumber < frames.length - 1 ? show(slider.valueAsNumber + 1) : pause(), 450);
  });
  show(slider.valueAsNumber);
}

function setUpText(text) {
  const svg = text.querySelector("svg");
  const spans = new Map([...text.querySelectorAll("[data-span]")].map(span => [span.dataset.span, span]));
  let held = null;
  const follow = group => {
    text.classList.toggle("following", Boolean(group));
    for (const part of text.querySelectorAll("[data-group]")) part.classList.toggle("followed", part.dataset.group === group);
  };
  const link = span => {
    const [a, b] = [span, spans.get(span.dataset.parent)].map(end => ({ x: end.offsetLeft + 8, y: end.offsetTop }));
    const rise = Math.min(14 + Math.abs(a.x - b.x) / 25, 36);
    const path = document.createElementNS(svg.namespaceURI, "path");
    path.setAttribute("d", `M${a.x} ${a.y}Q${(a.x + b.x) / 2} ${Math.min(a.y, b.y) - rise} ${b.x} ${b.y}`);
    path.dataset.group = span.dataset.group;
    path.style.setProperty("--hue", span.style.getPropertyValue("--hue") || 0);
    return path;
  };
  // The links follow the line breaks, so they are drawn again whenever the width changes.
  new ResizeObserver(() => {
    svg.replaceChildren(...[...text.querySelectorAll("[data-parent]")].map(link));
    follow(held);
  }).observe(text);
  const groupAt = event => event.target.closest("[data-group]")?.dataset.group ?? null;
  text.addEventListener("mouseover", event => follow(held ?? groupAt(event)));
  text.addEventListener("mouseleave", () => follow(held));
  text.addEventListener("click", event => {
    held = groupAt(event) === held ? null : groupAt(event);
    follow(held);
  });
}

async function saveSamples(event) {
  const packed = Uint8Array.from(atob(event.target.dataset.gzip), letter => letter.charCodeAt(0));
  const table = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).blob();
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(table), download: "samples.csv" }).click();
}

document.querySelectorAll(".gallery").forEach(setUpGallery);
document.querySelectorAll(".text").forEach(setUpText);
document.querySelector("#save").addEventListener("click", saveSamples);
