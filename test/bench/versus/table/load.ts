// The orders that every pipeline is given, and the producer that sends them.

import { open } from 'node:fs/promises'
import { join } from 'node:path'
import { encodeOrder, makeOrder, type Order } from '../../../../plugins/demo/orders.ts'
import { scratchFolder } from '../../../support/cleanup.ts'
import { Dice } from '../../../support/dice.ts'
import type { Cluster } from '../../../support/kafka.ts'
import { runPython } from '../../../support/python.ts'
import { wholeNumberIn } from '../../../support/variables.ts'
import { SCALE } from '../rounds.ts'

export const RECORDS_PER_ROUND = wholeNumberIn('BENCH_RECORDS', 1_000_000) * SCALE
const RECORDS_PER_SECOND = wholeNumberIn('BENCH_RATE', 20_000)
const RECORDS_PER_WRITE = 10_000
const FIRST_ORDER_MS = Date.UTC(2025, 0, 1)

export const FORMATS = ['json', 'avro'] as const
export type Format = (typeof FORMATS)[number]

export interface Batch {
  /** Holds each value after its length. */
  readonly path: string
  readonly cents: number
}

/** The demo's orders come in short cycles, which would compress as no real data does. */
function randomOrder(id: number, dice: Dice): Order {
  const order = makeOrder(dice.below(2 ** 31), FIRST_ORDER_MS + id * 50 + dice.below(50))
  return { ...order, id, customer: `customer-${dice.below(1_000_000)}` }
}

/** Writes a round's values beforehand, so that making them does not hold up the producer. */
export async function writeBatch(round: number, format: Format, schemaId: number): Promise<Batch> {
  const path = join(await scratchFolder('orders'), 'values')
  const file = await open(path, 'w')
  const dice = new Dice(round)
  const chunks: Buffer[] = []
  let cents = 0
  for (let index = 0; index < RECORDS_PER_ROUND; index++) {
    const order = randomOrder(round * RECORDS_PER_ROUND + index, dice)
    const value =
      format === 'json' ? Buffer.from(JSON.stringify(order)) : encodeOrder(order, schemaId)
    const length = Buffer.alloc(2)
    length.writeUInt16BE(value.length)
    chunks.push(length, value)
    cents += order.total_cents
    if (index % RECORDS_PER_WRITE === 0) await file.appendFile(Buffer.concat(chunks.splice(0)))
  }
  await file.appendFile(Buffer.concat(chunks))
  await file.close()
  return { path, cents }
}

/** With a producer for each step of the scale. Returns once every record is acknowledged, with the records a second that it reached. */
export async function produce(cluster: Cluster, topic: string, { path }: Batch): Promise<number> {
  const args = [cluster.bootstrapServers, topic, path, RECORDS_PER_SECOND, SCALE].map(String)
  return Number(await runPython(new URL('produce.py', import.meta.url), args))
}
