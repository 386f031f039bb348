// Runs in the sandbox: hands the worker the offsets and event times of decoded rows, as arrays.
import type { Inside } from '../engine/sandbox.ts'
import type { Rows } from './release.ts'

export const operations = {
  /** By partition. The query gives partition, offset and time, and is ordered by the first two. */
  async eventTimes(query: string, { connection }: Inside): Promise<Map<number, Rows>> {
    const columns = (await connection.runAndReadAll(query)).getColumns()
    const [partitions = [], offsets = [], timesMs = []] = columns
    const found = new Map<number, Rows>()
    let start = 0
    for (let end = 1; end <= partitions.length; end++) {
      if (partitions[end] === partitions[start]) continue
      found.set(Number(partitions[start]), {
        offsets: new BigInt64Array(offsets.slice(start, end) as bigint[]),
        timesMs: new Float64Array(timesMs.slice(start, end) as number[]),
      })
      start = end
    }
    return found
  },
}
