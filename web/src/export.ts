// Saves a figure as it is drawn, or its numbers.

export type Table = (string | number | null)[][];

const SVG = "http://www.w3.org/2000/svg";
// prettier-ignore
const LOOKS = [
  "fill", "fill-opacity", "stroke", "stroke-width", "stroke-opacity", "stroke-dasharray", "opacity",
  "font-family", "font-size", "font-weight", "text-anchor", "dominant-baseline", "paint-order", "stroke-linecap",
];

function add(parent: Element, name: string, attributes: Record<string, string | number>) {
  const element = parent.appendChild(document.createElementNS(SVG, name));
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  return element;
}

const boxOf = ({ x, y, width, height }: DOMRect) => ({ x, y, width, height });

function copyDrawing(parent: Element, drawing: SVGElement) {
  const copy = parent.appendChild(drawing.cloneNode(true) as SVGElement);
  const copies = copy.querySelectorAll("*");
  drawing.querySelectorAll("*").forEach((element, index) => {
    const style = getComputedStyle(element);
    for (const look of LOOKS) copies[index]?.setAttribute(look, style.getPropertyValue(look));
  });
  for (const element of copy.querySelectorAll(".no-export")) element.remove();
  for (const [key, value] of Object.entries(boxOf(drawing.getBoundingClientRect())))
    copy.setAttribute(key, String(value));
  copy.setAttribute("overflow", getComputedStyle(drawing).overflow);
  copy.removeAttribute("style");
}

/** One element for each line that the browser has broken the text into. */
function copyText(parent: Element, text: Text, style: CSSStyleDeclaration) {
  const range = new Range();
  let line: Element | undefined;
  let top = NaN;
  for (const word of text.data.matchAll(/\S+\s*/g)) {
    range.setStart(text, word.index);
    range.setEnd(text, word.index + word[0].length);
    const box = range.getClientRects()[0];
    if (!box) continue;
    if (!line || box.top !== top) {
      top = box.top;
      line = add(parent, "text", {
        x: box.x,
        y: box.y + 0.8 * box.height,
        fill: style.color,
        "font-family": style.fontFamily,
        "font-size": style.fontSize,
        "font-weight": style.fontWeight,
      });
    }
    line.append(word[0]);
  }
}

function copyElement(parent: Element, element: Element) {
  if (element.classList.contains("no-export") || !element.getClientRects().length) return;
  if (element instanceof SVGElement) return copyDrawing(parent, element);
  const box = boxOf(element.getBoundingClientRect());
  if (element instanceof HTMLCanvasElement)
    return void add(parent, "image", {
      ...box,
      preserveAspectRatio: "none",
      href: element.toDataURL(),
    });
  const style = getComputedStyle(element);
  if (style.backgroundColor !== "rgba(0, 0, 0, 0)")
    add(parent, "rect", {
      ...box,
      rx: parseFloat(style.borderRadius) || 0,
      fill: style.backgroundColor,
    });
  if (style.overflow !== "visible")
    parent = add(parent, "svg", { ...box, viewBox: Object.values(box).join(" ") });
  for (const child of element.childNodes) {
    if (child instanceof Text) copyText(parent, child, style);
    if (child instanceof Element) copyElement(parent, child);
  }
}

function drawingOf(figure: Element, paper: string): Blob {
  // Controls give up their room meanwhile. No picture is painted before they are back.
  figure.classList.add("exporting");
  const { x, y, width, height } = figure.getBoundingClientRect();
  const box = {
    x: x - 12,
    y: y - 12,
    width: Math.ceil(width) + 24,
    height: Math.ceil(height) + 24,
  };
  const root = add(document.createElement("div"), "svg", {
    width: box.width,
    height: box.height,
    viewBox: Object.values(box).join(" "),
  });
  add(root, "rect", { ...box, fill: paper });
  copyElement(root, figure);
  figure.classList.remove("exporting");
  // XML has no way to write control characters, which names may hold.
  const text = new XMLSerializer().serializeToString(root).replace(/[^\P{Cc}\t\n]/gu, "?");
  return new Blob([text], { type: "image/svg+xml" });
}

function download(blob: Blob, name: string) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: `parallax-${name}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function saveSvg(figure: Element, paper: string, name: string) {
  download(drawingOf(figure, paper), `${name}.svg`);
}

export async function savePng(figure: Element, paper: string, name: string) {
  const image = new Image();
  image.src = URL.createObjectURL(drawingOf(figure, paper));
  await image.decode();
  const canvas = new OffscreenCanvas(2 * image.width, 2 * image.height);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  download(await canvas.convertToBlob(), `${name}.png`);
}

export function saveCsv(table: Table, name: string) {
  // A spreadsheet would run a name that starts like a formula.
  const field = (value: Table[0][0]) =>
    typeof value === "string"
      ? `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`
      : (value ?? "");
  const lines = table.map((row) => `${row.map(field).join(",")}\n`);
  download(new Blob(lines, { type: "text/csv" }), `${name}.csv`);
}
