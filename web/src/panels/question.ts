// What every panel asks about.

/** Without `begin` and `end` it is the run's own window. */
export type PanelProps = { about: { run: number; begin?: number; end?: number } };

/** A panel's analysis reads every event in its span, so it waits until a gesture has ended. */
export const SETTLE_MS = 400;
