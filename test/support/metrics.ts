// Reads a worker's `/metrics`.
export type Labels = Readonly<Record<string, string>>

export interface Series {
  readonly name: string
  readonly labels: Labels
  readonly value: number
}

const LINE = /^(\w+)(?:\{(.*)\})? (\S+)$/s
const LABEL = /(\w+)="((?:[^"\\]|\\.)*)"/g

/** Its methods take whole names, such as `icebridge_connections`. */
export class Scrape {
  /** The type of each metric, also of one that has no series yet. */
  readonly types = new Map<string, string>()
  readonly series: Series[] = []

  constructor(text: string) {
    for (const line of text.split('\n')) {
      const [, name, type] = /^# TYPE (\w+) (\w+)$/.exec(line) ?? []
      if (name && type) this.types.set(name, type)
      else if (line !== '' && !line.startsWith('#')) this.series.push(parseSeries(line))
    }
  }

  /** The series that have at least these labels. */
  find(name: string, labels: Labels = {}): Series[] {
    const wanted = Object.entries(labels)
    return this.series.filter(
      (one) => one.name === name && wanted.every(([key, value]) => one.labels[key] === value),
    )
  }

  /** The sum of those series, or nothing if there is none. */
  value(name: string, labels: Labels = {}): number | undefined {
    const found = this.find(name, labels)
    return found.length > 0 ? found.reduce((sum, { value }) => sum + value, 0) : undefined
  }
}

function parseSeries(line: string): Series {
  const [, name, labels = '', value] = LINE.exec(line) ?? []
  if (name === undefined) throw new Error(`Not a series: ${line}`)
  const pairs = [...labels.matchAll(LABEL)].map(([, key, text = '']) => [
    key,
    text.replace(/\\(.)/g, (_, escaped: string) => (escaped === 'n' ? '\n' : escaped)),
  ])
  return { name, labels: Object.fromEntries(pairs), value: Number(value) }
}

/** `url` is the root of the worker's HTTP API. */
export async function scrape(url: string, headers: Labels = {}): Promise<Scrape> {
  const response = await fetch(`${url}/metrics`, { headers })
  if (!response.ok) throw new Error(`GET /metrics answered ${response.status}.`)
  return new Scrape(await response.text())
}
