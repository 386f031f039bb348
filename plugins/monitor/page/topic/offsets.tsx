// A picture of where each partition's offsets live: in Kafka, in Parquet files and in the WAL.
import type { VNode } from 'preact'
import type { OffsetRange, Placement } from '../../views.ts'
import { UNKNOWN } from '../shared/formats.ts'
import { Card, Loaded } from '../shared/parts.tsx'
import { useResource } from '../shared/resource.ts'
import { type Column, Table } from '../shared/table.tsx'
import { monitorPath } from './answers.ts'

const PAGE_ROWS = 12
const PLACES = [
  ['kafka', 'Kafka'],
  ['parquet', 'Parquet'],
  ['wal', 'WAL'],
] as const

const holdsAny = (range: OffsetRange | null): range is OffsetRange =>
  range !== null && BigInt(range[0]) < BigInt(range[1])

function describe(range: OffsetRange | null): string {
  if (!holdsAny(range)) return UNKNOWN
  return [BigInt(range[0]), BigInt(range[1]) - 1n].map((at) => at.toLocaleString('en-US')).join('–')
}

const COLUMNS: readonly Column<Placement>[] = [
  { title: 'Partition', cell: ({ partition }) => partition },
  { title: 'Oldest to newest', cell: (placement) => <Bar placement={placement} /> },
  ...PLACES.map(([place, title]) => ({
    title,
    isNumeric: true,
    cell: (placement: Placement) => describe(placement[place]),
  })),
]

export function Offsets({ name }: { readonly name: string }): VNode {
  const placements = useResource<Placement[]>(monitorPath(name, 'offsets'))
  const legend = (
    <ul class="legend" aria-hidden="true">
      {PLACES.map(([place, title]) => (
        <li key={place}>
          <i class={`in-${place}`} />
          {title}
        </li>
      ))}
    </ul>
  )
  return (
    <Card title="Where the offsets live" aside={legend}>
      <Loaded resource={placements}>
        {(rows) => (
          <div class="stack offsets">
            <Table label="Offsets" columns={COLUMNS} rows={rows} pageRows={PAGE_ROWS} />
          </div>
        )}
      </Loaded>
    </Card>
  )
}

/** Kafka has a lane of its own, since it may hold the same offsets as the others. */
function Bar({ placement }: { readonly placement: Placement }): VNode {
  const spans = PLACES.flatMap(([place]) => {
    const range = placement[place]
    return holdsAny(range) ? [{ place, from: Number(range[0]), to: Number(range[1]) }] : []
  })
  const first = Math.min(...spans.map(({ from }) => from))
  const last = Math.max(...spans.map(({ to }) => to))
  const share = (count: number): string => `${(100 * count) / (last - first)}%`
  return (
    <div class="offset-bar" aria-hidden="true">
      {spans.map(({ place, from, to }) => (
        <i
          key={place}
          class={`in-${place}`}
          style={{ right: share(last - to), width: share(to - from) }}
        />
      ))}
    </div>
  )
}
