// Draws lines over time on a canvas, and keeps up with its box's width and the colour scheme.
import uPlot from 'uplot'
import 'uplot/dist/uPlot.min.css'

const HEIGHT = 150
const LETTER_WIDTH = 7
const FONT = '11px system-ui, sans-serif'
/** So that a first point is not spread over years. */
const MIN_SPAN_SECONDS = 60
/** uPlot's own steps skip from one minute to five, which can leave a narrow chart with no mark. */
export const CLOCK_STEPS_SECONDS = [
  1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 14_400, 21_600, 43_200, 86_400,
]

export interface Line {
  readonly label: string
  /** A colour variable's name, without its dashes. */
  readonly colour: string
  /** So that a line under it shows. */
  readonly isDashed?: boolean
  /** Not a measurement. */
  readonly isLimit?: boolean
  readonly values: readonly (number | null)[]
}

export interface Unit {
  format(value: number | null | undefined): string
  /** The gaps that may lie between two marks of the axis, smallest first. */
  readonly steps: readonly number[]
}

export interface Plot {
  draw(atMs: readonly number[], lines: readonly Line[]): void
  destroy(): void
}

/** `onPoint` is told which point the pointer is on. */
export function openPlot(
  box: HTMLElement,
  lines: readonly Line[],
  unit: Unit,
  onPoint: (index: number | undefined) => void,
): Plot {
  const colour = (name: string): string => getComputedStyle(box).getPropertyValue(`--${name}`)
  const axis = { font: FONT, stroke: () => colour('muted'), ticks: { show: false } }
  const options: uPlot.Options = {
    width: box.clientWidth,
    height: HEIGHT,
    padding: [8, 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, points: { show: false } },
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? undefined)] },
    scales: {
      x: { range: (_, first, last) => [Math.min(first, last - MIN_SPAN_SECONDS), last] },
      y: { range: (_, __, most) => [0, Math.max(most * 1.1, 2 * (unit.steps[0] ?? 1))] },
    },
    axes: [
      {
        ...axis,
        size: 24,
        space: 60,
        incrs: CLOCK_STEPS_SECONDS,
        grid: { show: false },
        values: clockMarks,
      },
      {
        ...axis,
        size: (_, marks) => widthOf(marks ?? []),
        grid: { width: 1, stroke: () => colour('border') },
        incrs: [...unit.steps],
        values: (_, marks) => marks.map((mark) => unit.format(mark)),
      },
    ],
    series: [
      {},
      ...lines.map(
        (line): uPlot.Series => ({
          stroke: () => colour(line.colour),
          width: line.isLimit ? 1 : 2,
          dash: line.isDashed ? [5, 4] : undefined,
          points: { show: false, size: 4, fill: () => colour(line.colour), filter: lonePoints },
        }),
      ),
    ],
  }
  const plot = new uPlot(options, undefined, box)
  const resizing = new ResizeObserver(() =>
    plot.setSize({ width: box.clientWidth, height: HEIGHT }),
  )
  resizing.observe(box)
  const scheme = matchMedia('(prefers-color-scheme: dark)')
  const repaint = (): void => plot.redraw(false)
  scheme.addEventListener('change', repaint)
  return {
    draw: (atMs, drawn) =>
      plot.setData([atMs.map((ms) => ms / 1000), ...drawn.map(({ values }) => [...values])]),
    destroy() {
      resizing.disconnect()
      scheme.removeEventListener('change', repaint)
      plot.destroy()
    },
  }
}

function widthOf(marks: readonly string[]): number {
  return LETTER_WIDTH * (1 + Math.max(3, ...marks.map((mark) => mark.length)))
}

function clockMarks(_: uPlot, marks: number[], __: number, ___: number, gap: number): string[] {
  const timeStyle = gap < 60 ? 'medium' : 'short'
  return marks.map((seconds) => new Date(seconds * 1000).toLocaleTimeString('sv-SE', { timeStyle }))
}

/** A value between two gaps makes no line, so it gets a dot. */
function lonePoints({ data }: uPlot, series: number): number[] {
  const isKnown = Array.from(data[series] ?? [], (value) => typeof value === 'number')
  return isKnown.flatMap((is, at) => (is && !isKnown[at - 1] && !isKnown[at + 1] ? [at] : []))
}
