// Asks for the newest question only, one at a time, and shows the last answer meanwhile.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { backend, Pending, type Parameters, type Progress } from "./backend";
import type { TileQuestion } from "./tile";
import type { Answers } from "./types";

export type Loaded<Value> = {
  /** May answer an earlier question while `busy`. */
  value: Value | undefined;
  busy: boolean;
  pending?: Progress;
  error?: string;
};

type Settled<Value> = Omit<Loaded<Value>, "busy"> & { key?: string };

/** `delay` lets a gesture end before a costly question is asked. */
export function useLoaded<Question, Value>(
  question: Question | null,
  load: (question: Question) => Promise<Value>,
  delay = 0,
): Loaded<Value> {
  const key = question === null ? undefined : JSON.stringify(question);
  const [state, setState] = useState<Settled<Value>>({ value: undefined });
  const line = useRef({
    next: null as (() => Promise<void>) | null,
    running: false,
    used: false,
  }).current;
  useLayoutEffect(() => {
    if (question === null) return;
    let wanted = true;
    const attempt = async () => {
      try {
        setState({ key, value: await load(question) });
      } catch (error) {
        if (!(error instanceof Pending))
          return setState({ key, value: undefined, error: (error as Error).message });
        setState({ value: undefined, pending: error.state });
        if (wanted) line.next ??= attempt;
      }
    };
    const start = async () => {
      line.next = attempt;
      if (line.running) return;
      line.running = line.used = true;
      for (let next; (next = line.next); await next()) line.next = null;
      line.running = false;
    };
    const timer = delay > 0 && line.used && backend.live ? setTimeout(start, delay) : void start();
    return () => {
      wanted = false;
      line.next = null;
      clearTimeout(timer);
    };
  }, [key]);
  if (question === null) return { value: undefined, busy: false };
  const busy = state.key !== key;
  return {
    value: state.value,
    busy,
    pending: state.pending,
    error: busy ? undefined : state.error,
  };
}

export function useAnswer<Name extends keyof Answers>(
  name: Name,
  parameters: Parameters | null,
  delay = 0,
): Loaded<Answers[Name]> {
  return useLoaded(parameters, (each) => backend.ask(name, each), delay);
}

export function useTile(question: TileQuestion | null, delay = 0) {
  return useLoaded(question, backend.tile, delay);
}

/** Asks until the answer is ready. */
export async function patiently<Value>(ask: () => Promise<Value>): Promise<Value> {
  for (;;) {
    try {
      return await ask();
    } catch (error) {
      if (!(error instanceof Pending)) throw error;
    }
  }
}
