// Monthly bills side by side, each line with its arithmetic.
import type { VNode } from 'preact'
import type { BillView, CostView } from '../../views.ts'
import { formatDuration, formatMoney } from '../shared/formats.ts'
import { Card, Loaded } from '../shared/parts.tsx'
import type { Resource } from '../shared/resource.ts'
import { type Column, Table } from '../shared/table.tsx'

/** A price may be a few millionths, which the usual formats would round to nothing. */
const FACTOR = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 4 })

const COLUMNS: readonly Column<BillView['lines'][number]>[] = [
  { title: 'Item', cell: ({ item }) => item },
  {
    title: 'From',
    cell: ({ factors }) => (
      <span class="muted">
        {factors.map(([amount, unit]) => `${FACTOR.format(amount)} ${unit}`).join(' × ')}
      </span>
    ),
  },
  { title: 'Cost', isNumeric: true, cell: ({ cost }) => formatMoney(cost) },
]

export function Bill({ title, bill }: { readonly title: string; readonly bill: BillView }): VNode {
  return (
    <div>
      <h3 class="bill-total">
        <span>{title}</span> <span>{formatMoney(bill.total)}</span>
      </h3>
      <Table label={title} columns={COLUMNS} rows={bill.lines} empty="Nothing has been counted." />
    </div>
  )
}

export function Cost({ cost }: { readonly cost: Resource<CostView> }): VNode {
  const seconds = cost.data?.counted_seconds
  const basis = seconds ? `at the rates counted over ${formatDuration(seconds * 1000)}` : ''
  return (
    <Card title="Cost a month" aside={<span class="muted">{basis}</span>}>
      <Loaded resource={cost}>
        {({ running, as_classic }) => (
          <div class="columns wide">
            <Bill title="As it runs" bill={running} />
            <Bill title="As classic, plus a table" bill={as_classic} />
          </div>
        )}
      </Loaded>
    </Card>
  )
}
