// Keys that work anywhere on the page, except while one types.
import { useLayoutEffect, useRef } from "preact/hooks";

/** An action that returns false leaves the key to the browser. */
export function useKeys(actions: Record<string, (() => unknown) | undefined>) {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    const listen = (event: KeyboardEvent) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if ((event.target as Element).closest("input, select, dialog")) return;
      const action = latest.current[event.key.length === 1 ? event.key.toLowerCase() : event.key];
      if (action && action() !== false) event.preventDefault();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, []);
}
