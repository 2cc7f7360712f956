// How uPlot is set up: the look, the axes, and the cursor that all charts share.
import uPlot from "uplot";

import { formatClock, formatQuantity } from "../ui/format";
import { seriesVariable } from "../ui/theme";

const heightPx = 136;
const timeStepsMs = [1, 2, 5, 10, 15, 30, 60].map((minutes) => minutes * 60_000);
const byteSteps = Array.from({ length: 51 }, (_, power) => 2 ** power);

export interface Extent {
  startMs: number;
  endMs: number;
  /** The value axis reaches at least this: a limit or a capacity. */
  ceiling: number;
}

interface PlotSetup {
  unit: string | null;
  /** Each line's place in the palette. */
  colours: number[];
  extent: () => Extent;
  onCursor: (timeMs: number | null) => void;
}

function valueRange(
  unit: string | null,
  ceiling: number,
  min: number | null,
  max: number | null,
): uPlot.Range.MinMax {
  const top = Math.max(ceiling, max ?? 0);
  // 0 °C is no natural floor, and starting there would flatten the differences between GPUs.
  if (unit === "°C") return [10 * Math.floor((min ?? 0) / 10 - 0.5), 10 * Math.ceil(top / 10)];
  if (unit === "%") return [0, Math.max(100, top)];
  return [0, Math.max(top * 1.05, unit?.startsWith("B") ? 1024 : 1)];
}

/** A value between two gaps has no line, so it gets a dot. */
function lonePoints(plot: uPlot, series: number): number[] {
  const values = plot.data[series]!;
  const [first = 0, last = -1] = plot.series[0]!.idxs ?? [];
  const rows = [];
  for (let row = first; row <= last; ++row) {
    if (values[row] != null && values[row - 1] == null && values[row + 1] == null) rows.push(row);
  }
  return rows;
}

export function createPlot(parent: HTMLElement, { unit, colours, extent, onCursor }: PlotSetup): uPlot {
  const style = getComputedStyle(parent);
  const colour = (variable: string) => style.getPropertyValue(variable).trim();
  const axis: uPlot.Axis = {
    stroke: colour("--muted"),
    font: `10px ${style.fontFamily}`,
    grid: { stroke: colour("--grid"), width: 1 },
    ticks: { show: false },
  };

  const options: uPlot.Options = {
    width: parent.clientWidth,
    height: heightPx,
    ms: 1,
    padding: [8, 18, 0, 0],
    legend: { show: false },
    cursor: {
      y: false,
      sync: { key: "time" },
      drag: { x: false, y: false, setScale: false },
      points: colours.length <= 16 ? { size: 6 } : { show: false },
    },
    scales: {
      x: { range: () => [extent().startMs, extent().endMs] },
      y: { range: (_, min, max) => valueRange(unit, extent().ceiling, min, max) },
    },
    axes: [
      {
        ...axis,
        size: 22,
        gap: 4,
        space: 56,
        incrs: timeStepsMs,
        grid: { show: false },
        values: (_, ticks) => ticks.map((tick) => formatClock(tick, false)),
      },
      {
        ...axis,
        size: 68,
        gap: 6,
        space: 26,
        ...(unit?.startsWith("B") && { incrs: byteSteps }),
        values: (_, ticks) => ticks.map((tick) => formatQuantity(tick, unit)),
      },
    ],
    series: [
      {},
      ...colours.map((index): uPlot.Series => {
        const stroke = colour(seriesVariable(index));
        return {
          stroke,
          width: colours.length > 8 ? 1 : 1.25,
          // The palette is written #rrggbb, so two more digits set the opacity.
          fill: colours.length === 1 ? `${stroke}1a` : undefined,
          pxAlign: 0,
          points: { show: false, filter: lonePoints, size: 3, fill: stroke },
        };
      }),
    ],
    hooks: {
      setCursor: [
        (plot) => {
          const { left = -1 } = plot.cursor;
          onCursor(left < 0 ? null : plot.posToVal(left, "x"));
        },
      ],
    },
  };
  const plot = new uPlot(options, [[], ...colours.map(() => [])], parent);

  // uPlot follows only the mouse; this lets a finger slide the cursor.
  plot.over.addEventListener("pointermove", ({ pointerType, clientX, clientY }) => {
    if (pointerType === "touch") plot.over.dispatchEvent(new MouseEvent("mousemove", { clientX, clientY }));
  });
  return plot;
}

export function fitPlot(plot: uPlot, widthPx: number) {
  if (widthPx > 0 && widthPx !== plot.width) plot.setSize({ width: widthPx, height: heightPx });
}
