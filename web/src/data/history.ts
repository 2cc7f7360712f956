// The last hour of every charted metric, on one timeline with at most one row a second. The columns have
// uPlot's layout, so charts draw them without a copy. A null is a gap.
import type { MetricHistory, Readings, Status } from "./api";

export const longestRangeSeconds = 3600;

export interface Column {
  values: (number | null)[];
  /** The time of the last value that is not null. */
  lastValueMs: number;
}

const keyOf = (metric: string, gpu: number | null) => `${metric}/${gpu ?? "host"}`;
const secondOf = (timeMs: number) => Math.floor(timeMs / 1000);

export class History {
  timesMs: number[] = [];
  private columns = new Map<string, Column>();
  private intervalMs = 1000;

  column(metric: string, gpu: number | null): Column | undefined {
    return this.columns.get(keyOf(metric, gpu));
  }

  append(status: Status, metrics: readonly string[]) {
    this.intervalMs = status.interval_ms;
    const row = this.openRow(status.time_ms);
    const record = (readings: Readings, gpu: number | null) => {
      for (const metric of metrics) this.set(keyOf(metric, gpu), row, readings.metrics[metric]);
    };
    record(status.host, null);
    for (const gpu of status.gpus) record(gpu, gpu.index);

    const expired = this.timesMs.findIndex((time) => time >= status.time_ms - longestRangeSeconds * 1000);
    if (expired > 0) this.removeRows(0, expired);
  }

  /** Takes the server's history in place of this one, but for the samples that have arrived since. */
  load(documents: readonly MetricHistory[]) {
    const filled = documents.filter((document) => document.time_ms.length > 0);
    if (filled.length === 0) return;
    // Each answer ends at its own moment. Rows that only some of them have would show as gaps.
    const lastSecond = Math.min(...filled.map((document) => secondOf(document.time_ms.at(-1)!)));
    const { timesMs: liveTimesMs, columns: liveColumns } = this;
    this.timesMs = [];
    this.columns = new Map();

    const rows = new Map<number, number>();
    const timesMs = [...new Set(filled.flatMap((document) => document.time_ms))].sort((a, b) => a - b);
    for (const time of timesMs) {
      if (secondOf(time) <= lastSecond) rows.set(secondOf(time), this.openRow(time));
    }
    for (const { metric, time_ms, series } of filled) {
      const rowOfPoint = time_ms.map((time) => rows.get(secondOf(time)));
      for (const { gpu, values } of series) {
        const key = keyOf(metric, gpu);
        rowOfPoint.forEach((row, point) => row !== undefined && this.set(key, row, values[point]));
      }
    }

    liveTimesMs.forEach((time, liveRow) => {
      if (secondOf(time) <= lastSecond) return;
      const row = this.openRow(time);
      for (const [key, { values }] of liveColumns) this.set(key, row, values[liveRow]);
    });
  }

  clear() {
    this.timesMs = [];
    this.columns = new Map();
  }

  /** Adds an empty last row, in place of any from the same second or, if the clock stepped back, later. */
  private openRow(timeMs: number): number {
    let kept = this.timesMs.length;
    while (kept > 0 && secondOf(this.timesMs[kept - 1]!) >= secondOf(timeMs)) --kept;
    if (kept < this.timesMs.length) this.removeRows(kept, Infinity);

    const stepMs = Math.max(1000, this.intervalMs);
    const previousMs = this.timesMs.at(-1);
    if (previousMs !== undefined && timeMs - previousMs > 3 * stepMs) this.pushRow(previousMs + stepMs);
    this.pushRow(timeMs);
    return this.timesMs.length - 1;
  }

  private pushRow(timeMs: number) {
    this.timesMs.push(timeMs);
    for (const { values } of this.columns.values()) values.push(null);
  }

  private removeRows(start: number, count: number) {
    this.timesMs.splice(start, count);
    for (const { values } of this.columns.values()) values.splice(start, count);
  }

  private set(key: string, row: number, value: number | null | undefined) {
    if (value == null) return;
    let column = this.columns.get(key);
    if (!column) {
      column = { values: this.timesMs.map(() => null), lastValueMs: 0 };
      this.columns.set(key, column);
    }
    column.values[row] = value;
    column.lastValueMs = this.timesMs[row]!;
  }
}
