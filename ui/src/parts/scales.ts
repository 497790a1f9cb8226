export type Scale = { ticks: number[]; share: (value: number) => number; text: (tick: number) => string };

/** An axis that holds the values and ends on round numbers. `share` is 0 at its start and 1 at its end. */
export function roundScale(values: number[], mostTicks: number): Scale {
  let low = values.reduce((least, value) => Math.min(least, value), values[0] ?? 0);
  let high = values.reduce((most, value) => Math.max(most, value), low);
  if (high - low <= Math.abs(high) * 1e-12) [low, high] = [Math.min(low, 0), Math.max(high, 0) || +!low];
  const rough = Math.max((high - low) / mostTicks, values.every(Number.isInteger) ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  const largest = Math.max(-first, last) * step;
  const digits = Math.ceil(Math.log10(largest / step)) + 1;
  const isExtreme = largest >= 1e15 || largest < 1e-4;
  const format = new Intl.NumberFormat("en", {
    notation: isExtreme ? "scientific" : largest >= 1e4 && digits <= 3 ? "compact" : "standard",
    useGrouping: largest >= 1e4,
    maximumSignificantDigits: Math.min(digits, 21),
  });
  return {
    ticks: Array.from({ length: last - first + 1 }, (_, place) => (first + place) * step || 0),
    share: (value) => (value / step - first) / (last - first),
    text: format.format,
  };
}

/** Where labels lie on a line, if they are all numbers, or all days or times. */
export function measured(labels: string[]): { places: number[]; areNumbers: boolean } | null {
  const areNumbers = labels.every((label) => label.trim() && Number.isFinite(Number(label)));
  if (areNumbers) return { places: labels.map(Number), areNumbers };
  const places = labels.map((label) => (/^\d{4}-\d\d-\d\d/.test(label) ? Date.parse(label) : Number.NaN));
  return places.every(Number.isFinite) ? { places, areNumbers } : null;
}
