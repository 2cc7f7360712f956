// The last two minutes of a GPU's busy time, from 0 to 100%.
import type { History } from "../data/history";

const spanMs = 120_000;

export function Sparkline({ history, gpu }: { history: History; gpu: number }) {
  const { timesMs } = history;
  const values = history.column("busy_percent", gpu)?.values ?? [];
  const startMs = (timesMs.at(-1) ?? 0) - spanMs;

  // Each unbroken run of values, newest first.
  const runs: [x: number, y: number][][] = [[]];
  for (let row = values.length - 1; row >= 0 && timesMs[row]! >= startMs; --row) {
    const value = values[row];
    if (value == null) runs.push([]);
    else runs.at(-1)!.push([Math.round(timesMs[row]! - startMs), Math.round(100 - value)]);
  }
  const drawn = runs.filter((run) => run.length > 1);
  // Its baseline alone would read as 0%.
  if (drawn.length === 0) return null;
  const line = (run: [number, number][]) => `M${run.join(" ")}`;

  return (
    <svg class="sparkline" viewBox={`0 0 ${spanMs} 100`} preserveAspectRatio="none" aria-hidden="true">
      <path class="area" d={drawn.map((run) => `${line(run)}V100H${run[0]![0]}z`).join("")} />
      <path class="line" d={drawn.map(line).join("")} />
    </svg>
  );
}
