// Wires up the diskless log.
import { provider } from '../../runtime/plugin.ts'
import { Metrics } from '../../runtime/services.ts'
import { duration, integer, optional } from '../../runtime/settings.ts'
import { initCompression } from '../../schemas/kafka/compression.ts'
import { OffsetMap } from '../offset-map/service.ts'
import { Parquet } from '../parquet/service.ts'
import { Storage } from '../storage/service.ts'
import { openLog } from './log.ts'
import { Log } from './service.ts'

const MIB = 2 ** 20

export default provider({
  name: 'diskless',
  config: {
    'wal.flush.ms': optional(
      duration('The least gap between two uploads: 250 on S3 and 5 on a directory, unless set.'),
    ),
    'wal.flush.bytes': integer(
      "A WAL object of this size, or a mirror's of half of it, leaves without waiting.",
      8 * MIB,
      {
        min: 1,
        max: 256 * MIB,
      },
    ),
    'wal.cache.bytes': integer(
      'Memory for recent WAL objects, from which the tail is served.',
      64 * MIB,
      { min: 1 },
    ),
  },
  needs: { storage: Storage, offsets: OffsetMap, parquet: Parquet, metrics: Metrics },
  provides: { log: Log },
  async start(context) {
    const { config, services } = context
    await initCompression()
    const log = openLog({
      wal: services.storage.wal,
      offsets: services.offsets,
      parquet: services.parquet,
      flushMs: config['wal.flush.ms'] ?? (services.storage.walIsLocal ? 5 : 250),
      flushBytes: config['wal.flush.bytes'],
      cacheBytes: config['wal.cache.bytes'],
      loggedBytes: services.metrics.tallies.loggedBytes,
      logger: context.log,
    })
    context.defer(() => log.close())
    return { log }
  },
})
