// Reads a partition as a `read_committed` consumer does, and a table's files with DuckDB.
import { readFile } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { DuckDBInstance } from '@duckdb/node-api'
import { Catalog } from '../../plugins/iceberg/service.ts'
import { DELETED, decodeManifest } from '../../schemas/iceberg/manifest.ts'
import { decodeManifestList } from '../../schemas/iceberg/manifest-list.ts'
import { currentSnapshot } from '../../schemas/iceberg/metadata.ts'
import { splitBatches } from '../../schemas/kafka/batch.ts'
import { Fetch } from '../../schemas/kafka/codec.ts'
import { judgeBatches } from '../../schemas/kafka/committed.ts'
import { decodeRecords } from '../../schemas/kafka/records.ts'
import { only } from '../interop/gateway/wire.ts'
import { Client } from './client.ts'
import type { Seen } from './judge.ts'
import type { Machine } from './machine.ts'
import type { Place } from './writer.ts'

const duckdb = await (await DuckDBInstance.create(':memory:', { threads: '1' })).connect()

/** From the start, until it is at the high watermark and `isComplete` held before that fetch. */
export async function readLog(
  machine: Machine,
  { topic, partition }: Place,
  isComplete: () => boolean = () => true,
): Promise<Seen[]> {
  const client = new Client(machine)
  const seen: Seen[] = []
  for (let fetchOffset = 0n; ; ) {
    const mayEnd = isComplete()
    const topics = [{ topic, partitions: [{ partition, fetchOffset, partitionMaxBytes: 2048 }] }]
    const request = { topics, isolationLevel: 1, minBytes: 1, maxWaitMs: 200 }
    const answer = only(only((await client.call(Fetch, 12, request)).responses).partitions)
    const batches = splitBatches(answer.records ?? Buffer.alloc(0))
    const aborted = answer.abortedTransactions ?? []
    for (const { batch, header, isVisible } of judgeBatches(batches, aborted)) {
      const records = isVisible ? decodeRecords(batch) : []
      for (const { offset, key, value, timestamp, headers } of records) {
        if (offset < fetchOffset) continue
        const content = { id: `${headers[0]?.value}`, key: `${key}`, value: value && `${value}` }
        seen.push({ ...content, offset: Number(offset), timestampMs: Number(timestamp) })
      }
      fetchOffset = header.lastOffset + 1n
    }
    if (mayEnd && fetchOffset >= answer.highWatermark) return seen
  }
}

async function dataFiles(machine: Machine, name: string): Promise<string[]> {
  const table = await (await machine.service(Catalog)).load({ namespace: ['kafka'], name })
  const snapshot = table && currentSnapshot(table.metadata)
  if (snapshot === undefined) return []
  const read = (url: string) => readFile(fileURLToPath(url))
  const paths: string[] = []
  for (const manifest of decodeManifestList(await read(snapshot['manifest-list']))) {
    for (const entry of decodeManifest(await read(manifest.manifest_path), manifest)) {
      if (entry.status !== DELETED) paths.push(fileURLToPath(entry.data_file.file_path))
    }
  }
  return paths
}

/** The rows of the current snapshot, by offset. */
export async function readTable(
  machine: Machine,
  topic: string,
): Promise<(Seen & { partition: number })[]> {
  const rows = []
  for (const path of await dataFiles(machine, topic)) {
    const query = `select *, decode(_kafka_headers[1].value) as header, decode(_kafka_key) as key,
      decode(_kafka_value) as bytes, epoch_ms(_kafka_timestamp) as ms from read_parquet($1)`
    rows.push(...(await duckdb.runAndReadAll(query, [path])).getRowObjects())
  }
  return rows
    .map((row) => ({
      partition: Number(row._kafka_partition),
      offset: Number(row._kafka_offset),
      id: `${row.header}`,
      key: `${row.key}`,
      value: row._kafka_tombstone ? null : `${row.bytes ?? JSON.stringify({ id: row.id })}`,
      timestampMs: Number(row.ms),
    }))
    .sort((left, right) => left.offset - right.offset)
}
