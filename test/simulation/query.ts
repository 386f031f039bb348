// A continuous query that copies a topic, and so must write each committed record once, in order.
import { expect } from 'vitest'
import { sqlClient } from '../support/sql.ts'
import type { Machine } from './machine.ts'
import { readLog } from './readers.ts'
import { EVENTS, PLACES, type World } from './writer.ts'

export async function startQuery(machine: Machine): Promise<void> {
  await sqlClient(machine).run(`
    CREATE STREAM events (id VARCHAR) WITH ('topic'='${EVENTS}', 'value.format'='json');
    CREATE STREAM copied AS SELECT id FROM events;`)
}

export async function checkQuery({ machine, sent }: World): Promise<void> {
  for (const { partition } of PLACES.filter(({ topic }) => topic === EVENTS)) {
    const due = sent
      .filter((one) => one.isCommitted && one.topic === EVENTS && one.partition === partition)
      .sort((left, right) => (left.offset ?? 0) - (right.offset ?? 0))
    const copied = await readLog(machine, { topic: 'copied', partition })
    expect(
      copied.map(({ value }) => value),
      `partition ${partition} of the query's output`,
    ).toEqual(due.map(({ value }) => value))
  }
}
