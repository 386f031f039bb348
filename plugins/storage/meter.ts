// Counts the requests to the stores: for the metrics by store, and for the costs by topic.
import { SHARED, type StoreOperation } from '../../runtime/metrics/tallies.ts'
import type { Metrics } from '../../runtime/services.ts'

export interface StoreRequest {
  readonly operation: StoreOperation
  /** For a list, its prefix. */
  readonly keys: readonly string[]
  /** An `unanswered` request may or may not have reached the store. */
  readonly outcome: 'ok' | 'missing' | 'failed' | 'unanswered'
  /** Of the object's bytes, which only a put or a get moves. */
  readonly sizeBytes: number
  readonly begunMs: number
}

/** Call it when a request has ended. */
export type Meter = (request: StoreRequest) => void

const TOPIC_FOLDER = /(?:^|\/)(?:tables|copies)\/([\w-]{22})\//

/** The id of the topic in whose folders all the keys lie. */
export function ownerOf(keys: readonly string[]): string {
  const [first = SHARED, ...rest] = keys.map((key) => TOPIC_FOLDER.exec(key)?.[1])
  return rest.every((other) => other === first) ? first : SHARED
}

export function meters(metrics: Metrics): (store: 'objects' | 'wal' | 'external') => Meter {
  const requests = metrics.counter(
    'object_store_requests_total',
    'Requests to an object store. On S3 each attempt and each page counts.',
    ['store', 'operation', 'outcome'],
  )
  const bytes = metrics.counter(
    'object_store_bytes_total',
    'Bytes of objects that were written to an object store, or read from it.',
    ['store', 'operation'],
  )
  const durations = metrics.histogram(
    'object_store_request_duration_seconds',
    'How long an object store took to answer.',
    ['store', 'operation'],
  )
  return (store) =>
    ({ operation, keys, outcome, sizeBytes, begunMs }) => {
      requests.inc({ store, operation, outcome })
      if (outcome === 'ok' && sizeBytes > 0) bytes.inc({ store, operation }, sizeBytes)
      durations.observe({ store, operation }, (performance.now() - begunMs) / 1000)
      if (outcome !== 'unanswered') metrics.tallies.requests[operation].add(ownerOf(keys), 1)
    }
}
