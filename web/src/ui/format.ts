// Numbers, times and other people's text, as the page writes them.

const byteUnits = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

const round = (value: number, decimals: number) => String(Number(value.toFixed(decimals)));

interface Scaled {
  divisor: number;
  unit: string;
  decimals: number;
}

/** The unit and precision that suit a value of this size. */
function scaleFor(value: number, unit: string): Scaled {
  const size = Math.abs(value);
  if (unit === "B" || unit === "B/s") {
    const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), byteUnits.length - 1);
    const divisor = 1024 ** power;
    return {
      divisor,
      unit: byteUnits[power]! + unit.slice(1),
      decimals: power > 0 && size / divisor < 100 ? 1 : 0,
    };
  }
  if (unit === "J" && size >= 3600) {
    return size >= 3.6e6
      ? { divisor: 3.6e6, unit: "kWh", decimals: 2 }
      : { divisor: 3600, unit: "Wh", decimals: 1 };
  }
  if (unit === "W" && size >= 2000) return { divisor: 1000, unit: "kW", decimals: 2 };
  if (unit === "" || unit === "V") return { divisor: 1, unit, decimals: 2 };
  return { divisor: 1, unit, decimals: size < 10 ? 1 : 0 };
}

/** "71.2" and "GiB" apart, for those who set them in different type. The unit carries its own space. */
export function quantityParts(value: number, unit: string | null): [number: string, unit: string] {
  const scale = scaleFor(value, unit ?? "");
  const suffix = scale.unit === "" || scale.unit === "%" ? scale.unit : ` ${scale.unit}`;
  return [round(value / scale.divisor, scale.decimals), suffix];
}

export const formatQuantity = (value: number, unit: string | null) => quantityParts(value, unit).join("");

/** "71.2" and " / 80 GiB"; or "512" and " MiB / 80 GiB" where the units differ. */
export function shareParts(
  value: number,
  whole: number | null | undefined,
  unit: string | null,
): [string, string] {
  const [number, suffix] = quantityParts(value, unit);
  if (whole == null) return [number, suffix];
  const [wholeNumber, wholeSuffix] = quantityParts(whole, unit);
  return [number, `${suffix === wholeSuffix || value === 0 ? "" : suffix} / ${wholeNumber}${wholeSuffix}`];
}

/** The time of day in the viewer's zone. */
export function formatClock(timeMs: number, withSeconds = true): string {
  return new Date(timeMs).toTimeString().slice(0, withSeconds ? 8 : 5);
}

export function formatDuration(durationMs: number): string {
  const seconds = Math.max(0, Math.floor(durationMs / 1000));
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 2 * 86400) return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
  return `${Math.floor(seconds / 86400)} days`;
}

/** Shows control characters, and those that would reverse the text around them, as replacement marks. */
export const printable = (text: string) => text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, "\uFFFD");

export const plural = (count: number, one: string, many = `${one}s`) =>
  `${count} ${count === 1 ? one : many}`;
