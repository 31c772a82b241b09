// A titled picture or table that can be saved.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSetting } from "../context";
import { saveCsv, savePng, saveSvg, type Table } from "../export";

type Props = {
  /** Of the saved file. */
  name: string;
  title: string;
  note?: ComponentChildren;
  controls?: ComponentChildren;
  table: () => Table;
  /** A function gets the width to draw in. */
  children: ComponentChildren | ((width: number) => ComponentChildren);
};

export function Figure({ name, title, note, controls, table, children }: Props) {
  const { theme } = useSetting();
  const figure = useRef<HTMLElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const element = figure.current;
    if (!element) return;
    setWidth(element.clientWidth);
    const observer = new ResizeObserver(() =>
      requestAnimationFrame(() => setWidth(element.clientWidth)),
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  const saving = (save: typeof saveSvg) => () =>
    figure.current && save(figure.current, theme.paper, name);
  return (
    <figure ref={figure} data-figure={name}>
      <figcaption>
        <h3>{title}</h3>
        {note && <span class="note">{note}</span>}
        <span class="controls no-export">
          {controls}
          <span class="saves" role="group" aria-label={`Save ${title}`}>
            <button onClick={saving(savePng)}>PNG</button>
            <button onClick={saving(saveSvg)}>SVG</button>
            <button onClick={() => saveCsv(table(), name)}>CSV</button>
          </span>
        </span>
      </figcaption>
      {typeof children === "function" ? width > 0 && children(width) : children}
    </figure>
  );
}
