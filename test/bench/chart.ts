// Draws docs/performance.svg from the first table of docs/performance.md, which alone has the figures.
import { readFileSync, writeFileSync } from 'node:fs'

const PAGE = new URL('../../docs/performance.md', import.meta.url)
const CHART = new URL('../../docs/performance.svg', import.meta.url)
const WIDTH = 720
const ROW_HEIGHT = 66
const LONGEST_BAR = 480
const MARGIN = 16

interface Bar {
  readonly name: string
  readonly figure: string
  readonly colour: string
}

function firstTable(page: string): string[][] {
  const lines = /(?:^\|.*\n)+/m.exec(page)?.[0].trim().split('\n') ?? []
  return lines.slice(2).map((line) => line.split('|').map((cell) => cell.trim()))
}

function numberIn(figure: string): number {
  const value = Number(figure.replaceAll(',', ''))
  if (value > 0) return value
  throw new Error(`"${figure}" in the first table of docs/performance.md is not a figure.`)
}

function text(x: number, y: number, words: string, weight = 'normal'): string {
  const escaped = words.replaceAll('&', '&amp;').replaceAll('<', '&lt;')
  return `<text x="${x}" y="${y}" font-weight="${weight}">${escaped}</text>`
}

/** Each pair has a scale of its own, as their units differ. */
function pair(title: string, bars: readonly Bar[], top: number): string[] {
  const greatest = Math.max(...bars.map(({ figure }) => numberIn(figure)))
  const drawn = bars.flatMap(({ name, figure, colour }, index) => {
    const width = Math.round((LONGEST_BAR * numberIn(figure)) / greatest)
    const y = top + 20 + index * 18
    return [
      `<rect x="${MARGIN}" y="${y}" width="${width}" height="15" fill="${colour}"/>`,
      text(MARGIN + width + 6, y + 12, `${figure} ${name}`),
    ]
  })
  return [text(MARGIN, top + 13, title, 'bold'), ...drawn]
}

const rows = firstTable(readFileSync(PAGE, 'utf8'))
const shapes = rows.flatMap(([, work = '', ours = '', peer = '', theirs = ''], index) => {
  const bars = [
    { name: 'Icebridge', figure: ours, colour: '#1769aa' },
    { name: peer, figure: theirs, colour: '#9aa5b1' },
  ]
  return pair(work, bars, MARGIN + index * ROW_HEIGHT)
})
const height = rows.length * ROW_HEIGHT + 2 * MARGIN
const svg = [
  `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="sans-serif" font-size="13">`,
  '<title>Icebridge beside the stack that it replaces</title>',
  '<rect width="100%" height="100%" fill="#fff"/>',
  ...shapes,
  '</svg>\n',
]
writeFileSync(CHART, svg.join('\n'))
