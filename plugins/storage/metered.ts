// Counts each operation on a store that makes no HTTP requests as one request.
import type { StoreOperation } from '../../runtime/metrics/tallies.ts'
import { isKind } from '../../schemas/errors.ts'
import { sizeOfChunks } from '../../schemas/kafka/wire-writer.ts'
import type { Meter, StoreRequest } from './meter.ts'
import type { ObjectStore } from './service.ts'

export function metered(store: ObjectStore, meter: Meter): ObjectStore {
  async function counted<T>(
    operation: StoreOperation,
    keys: readonly string[],
    work: () => Promise<T>,
    sizeOf: (result: T) => number = () => 0,
  ): Promise<T> {
    const request = { operation, keys, begunMs: performance.now() }
    try {
      const result = await work()
      meter({ ...request, outcome: 'ok', sizeBytes: sizeOf(result) })
      return result
    } catch (error) {
      meter({ ...request, outcome: isKind(error, 'missing') ? 'missing' : 'failed', sizeBytes: 0 })
      throw error
    }
  }

  return {
    put(key, chunks) {
      return counted(
        'put',
        [key],
        () => store.put(key, chunks),
        () => sizeOfChunks(chunks),
      )
    },
    get: (key, range) =>
      counted(
        'get',
        [key],
        () => store.get(key, range),
        ({ length }) => length,
      ),
    async *list(prefix) {
      const begunMs = performance.now()
      let outcome: StoreRequest['outcome'] = 'ok'
      try {
        yield* store.list(prefix)
      } catch (error) {
        outcome = 'failed'
        throw error
      } finally {
        meter({ operation: 'list', keys: [prefix], outcome, sizeBytes: 0, begunMs })
      }
    },
    async delete(keys) {
      return keys.length === 0 ? new Map() : counted('delete', keys, () => store.delete(keys))
    },
    url: (key) => store.url(key),
    keyOf: (url) => store.keyOf(url),
  }
}
