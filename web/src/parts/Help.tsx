// The overlay that lists the keys and gestures.
import { useLayoutEffect, useRef } from "preact/hooks";

const SECTIONS: Record<string, [string, string][]> = {
  Mouse: [
    ["Wheel", "Zoom at the pointer"],
    ["Drag", "Pan, and scroll the rows"],
    ["Shift + wheel", "Scroll the rows"],
    ["Shift + drag", "Measure and select a span; also by dragging on the axis"],
    ["Click", "Details, call stack and counters of a row"],
    ["Double click", "Zoom to the call or burst"],
    ["Click on ▾ or ▸", "Fold or unfold a host or a rank"],
  ],
  Keys: [
    ["W S  or  + −", "Zoom in and out"],
    ["A D  or  ← →", "Pan"],
    ["↑ ↓", "Pick the row above or below, when the timeline has the focus"],
    ["[ ]", "Thinner and thicker rows"],
    ["0", "Show the whole window"],
    ["X  Z", "Select what is in view; zoom to the selection"],
    ["/", "Search; then Enter for the next match, and Shift + Enter for the one before"],
    ["C  M  P", "Next colouring; messages; critical path"],
    ["Alt + ← →", "Back and forward"],
    ["Esc", "Clear the selection and the highlight"],
    ["T  ?", "Light or dark; this help"],
  ],
};

export function Help({ onClose }: { onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label="Help" onClose={onClose}>
      <header>
        <h2>Reading the timeline</h2>
        <button onClick={onClose}>Close</button>
      </header>
      <p>
        Each column of a row is stacked by the true shares of time within it, so many short calls
        show as a band. The panels follow the selected span, or else the span in view. The address
        holds the whole view: copy it to come back.
      </p>
      {Object.entries(SECTIONS).map(([title, lines]) => (
        <section key={title}>
          <h3>{title}</h3>
          <dl>
            {lines.map(([keys, effect]) => [
              <dt key={keys}>{keys}</dt>,
              <dd key={effect}>{effect}</dd>,
            ])}
          </dl>
        </section>
      ))}
    </dialog>
  );
}
