// Follows a field's path through structs, maps and lists, and judges the cells at its end.
import type { ColumnBuffer } from '../columns/buffer.ts'
import { isSet, textReader } from './cells.ts'
import type { Path } from './rules.ts'

/** The bits of a finding. Both may be set, by different elements of a list. */
export const MISSING = 1
export const WRONG = 2

/** Takes a row, or an index within a list or map, and returns a finding. */
export type Probe = (index: number) => number
/** Makes the test of one column's cells, which is true for a good one. */
export type Judge = (buffer: ColumnBuffer) => (index: number) => boolean

/** A field has a column for each type that it has had, and is missing only if all are null. */
export function probeField(siblings: readonly ColumnBuffer[], path: Path, judge?: Judge): Probe {
  const wanted = path[0]?.toLowerCase()
  const probes = siblings
    .filter(({ column }) => [column.name, column.source].some((name) => isNamed(name, wanted)))
    .map((buffer) => probeColumn(buffer, path.slice(1), judge))
  return (index) => {
    let finding = MISSING
    for (const probe of probes) finding = either(finding, probe(index))
    return finding
  }
}

function probeColumn(buffer: ColumnBuffer, rest: Path, judge: Judge | undefined): Probe {
  const probe = probeCell(buffer, rest, judge)
  return (index) => {
    if (isSet(buffer, index)) return probe(index)
    // A value that its column could not hold is there, but nothing shows it to be good.
    return buffer.lostIndex === index && rest.length === 0 ? WRONG : MISSING
  }
}

function probeCell(buffer: ColumnBuffer, rest: Path, judge: Judge | undefined): Probe {
  const { type } = buffer.column
  const kind = typeof type === 'string' ? 'primitive' : type.kind
  const [first, second] = buffer.children
  if (kind === 'list' && first && (judge || rest.length > 0)) {
    return probeElements(buffer, probeColumn(first, rest, judge))
  }
  if (rest.length === 0) {
    const isGood = judge?.(buffer) ?? (() => true)
    return (index) => (isGood(index) ? 0 : WRONG)
  }
  if (kind !== 'map' || !first || !second) return probeField(buffer.children, rest, judge)
  const keyAt = textReader(first)
  const wanted = rest[0]?.toLowerCase()
  const probeValue = probeColumn(second, rest.slice(1), judge)
  return (index) => {
    let finding = MISSING
    for (let entry = startOf(buffer, index); entry < startOf(buffer, index + 1); entry++) {
      if (isNamed(keyAt(entry), wanted)) finding = either(finding, probeValue(entry))
    }
    return finding
  }
}

function probeElements(list: ColumnBuffer, probeElement: Probe): Probe {
  return (index) => {
    let finding = 0
    for (let element = startOf(list, index); element < startOf(list, index + 1); element++) {
      finding |= probeElement(element)
    }
    return finding
  }
}

function either(left: number, right: number): number {
  return (left & right & MISSING) | ((left | right) & WRONG)
}

function isNamed(name: string | undefined, lowerCase: string | undefined): boolean {
  return name?.toLowerCase() === lowerCase
}

function startOf({ offsets }: ColumnBuffer, index: number): number {
  return offsets[index] ?? 0
}
