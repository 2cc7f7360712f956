// A reading is a value or the reason that there is none.
import type { Readings, Reason } from "../data/api";
import { shareParts } from "./format";
import { useCatalogue } from "./help";

export const reasonMeanings: Record<Reason, string> = {
  unsupported: "The device or its driver does not offer this.",
  denied: "The monitor's user may not read this.",
  lost: "The driver can no longer reach the GPU.",
  asleep: "The GPU is asleep, and reading it would wake it.",
  stale: "The source has given no fresh reading.",
  failed: "The source answered with an error.",
};

export function Missing({ reason }: { reason: Reason | undefined }) {
  return (
    <span class="missing" title={reason && reasonMeanings[reason]}>
      {reason ?? "no data"}
    </span>
  );
}

export function Quantity({
  value,
  whole,
  unit,
}: {
  value: number;
  whole?: number | null;
  unit: string | null;
}) {
  const [number, rest] = shareParts(value, whole, unit);
  return (
    <span class="quantity">
      <b>{number}</b>
      {rest}
    </span>
  );
}

/** The metric `id`, against the metric `whole` where that is known. */
export function Reading({ of, id, whole }: { of: Readings; id: string; whole?: string }) {
  const unit = useCatalogue().get(id)?.unit ?? null;
  const value = of.metrics[id];
  if (value === undefined) return <Missing reason={of.missing[id]} />;
  return <Quantity value={value} whole={whole ? of.metrics[whole] : null} unit={unit} />;
}

/** A bar that repeats the figure beside it. An empty bar would read as 0, so an unknown share has none. */
export function Meter({
  value,
  whole,
}: {
  value: number | null | undefined;
  whole: number | null | undefined;
}) {
  if (value == null || !whole) return <span />;
  return (
    <span class="meter" aria-hidden="true">
      <span style={{ width: `${Math.max(0, Math.min(100, (100 * value) / whole))}%` }} />
    </span>
  );
}
