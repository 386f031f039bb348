// Turns a connection's appends, a coordinator's markers and a mirror's copies into writes.
import type { Lease } from '../../runtime/plugin.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import { readBatchHeader, splitBatches } from '../../schemas/kafka/batch.ts'
import { encodeMarker, readVerdict, type Verdict } from '../../schemas/kafka/marker.ts'
import { admit } from './admission.ts'
import type { Append, Appended, BatchRun, Copy, Marker, MarkerRun, Writer } from './service.ts'
import { Turns } from './turns.ts'
import type { WalWriter } from './wal-writer.ts'
import type { CopyRun, ProduceWrite } from './writes.ts'

type Judged = readonly [Append, ReturnType<typeof admit>]

export function connectionWriter(wal: WalWriter): Writer {
  const lane = Symbol('connection')
  const turns = new Turns()
  const enqueue = ([append, admitted]: Judged): Appended | Promise<Appended> => {
    if ('errorCode' in admitted) return admitted
    return new Promise((answer) =>
      wal.add({
        kind: 'produce',
        lane,
        topicId: append.topic.id,
        partition: append.partition,
        routeEpoch: append.topic.epoch,
        bytes: admitted.batch,
        header: admitted.header,
        permit: append.permit,
        position: 0,
        answer,
      }),
    )
  }
  return {
    async append(appends) {
      const nowMs = BigInt(Date.now())
      const judged: Judged[] = []
      for (const append of appends) turns.take(() => judged.push([append, admit(append, nowMs)]))
      // A request's batches join one flush, however many turns it took to check them.
      return turns.take(() => Promise.all(judged.map(enqueue)))
    },
  }
}

export function admitted({ topic, partition, batches }: BatchRun): ProduceWrite[] {
  const { id: topicId, epoch: routeEpoch } = topic
  const shared = { lane: Symbol('alone'), topicId, partition, routeEpoch, answer: undefined }
  return batches.map((bytes) => ({
    ...shared,
    kind: 'produce',
    bytes,
    header: readBatchHeader(bytes),
    position: 0,
  }))
}

/** One lane keeps a marker from overtaking one that failed, which the cursor would then skip. */
export async function appendMarkers(wal: WalWriter, runs: readonly MarkerRun[]): Promise<void> {
  const lane = Symbol('markers')
  const nowMs = BigInt(Date.now())
  const enqueue = ({ topic, partition }: MarkerRun, marker: Marker): Promise<Appended> => {
    const bytes = encodeMarker(marker, nowMs, marker)
    const place = { topicId: topic.id, partition, routeEpoch: topic.epoch, position: 0 }
    const write = { ...place, lane, bytes, header: readBatchHeader(bytes), marker }
    return new Promise((answer) => wal.add({ ...write, kind: 'produce', answer }))
  }
  const answers = runs.flatMap((run) => run.markers.map((marker) => enqueue(run, marker)))
  const failed = (await Promise.all(answers)).find(({ errorCode }) => errorCode)
  if (failed === undefined) return
  const message = `A transaction marker was not stored. ${failed.errorMessage}`
  throw new IcebridgeError('unavailable', message)
}

export async function copy(wal: WalWriter, copies: readonly Copy[], lease: Lease): Promise<void> {
  const runs = copies.map(toRun)
  if (runs.length === 0) return
  const isUrgent = copies.some(({ topic }) => topic.writes === 'held')
  await wal.room()
  await new Promise<void>((resolve, reject) => {
    const answer = (failure: unknown): void => (failure === undefined ? resolve() : reject(failure))
    wal.add({ kind: 'copy', lease, runs, isUrgent, answer })
  })
}

function toRun({ topic, partition, from, to, batches }: Copy): CopyRun {
  const verdicts = new Map<bigint, Verdict>()
  const headers = splitBatches(batches).map((batch) => {
    const header = readBatchHeader(batch)
    const verdict = header.isControl ? readVerdict(batch) : undefined
    if (verdict) verdicts.set(header.baseOffset, verdict)
    return header
  })
  // The first batch may begin before `from`, where a log starts inside a batch.
  const isInOrder = headers.every(({ baseOffset, lastOffset }, index) => {
    const before = headers[index - 1]
    return (
      lastOffset >= baseOffset && (before ? baseOffset > before.lastOffset : lastOffset >= from)
    )
  })
  const isWhole = headers.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0) === batches.length
  if (!isInOrder || !isWhole || to < from || to <= (headers.at(-1)?.lastOffset ?? -1n)) {
    throw new IcebridgeError(
      'invalid',
      `A copy to partition ${partition} of ${topic.name} is not whole batches, in order, from offset ${from} to ${to}.`,
    )
  }
  const routeEpoch = topic.epoch
  return {
    topicId: topic.id,
    partition,
    routeEpoch,
    from,
    to,
    headers,
    verdicts,
    bytes: batches,
    position: 0,
  }
}
