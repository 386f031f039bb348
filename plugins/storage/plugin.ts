// Opens the object stores that the settings name.
import { resolve } from 'node:path'
import { provider } from '../../runtime/plugin.ts'
import { Cluster, Database, Installation, Metrics } from '../../runtime/services.ts'
import { duration, flag, optional, text } from '../../runtime/settings.ts'
import { AnywhereStore } from './anywhere.ts'
import { claim } from './claim.ts'
import { warningOfCopy } from './copied-directory.ts'
import { DirectoryStore } from './directory.ts'
import { type Location, location } from './location.ts'
import { type Meter, meters } from './meter.ts'
import { metered } from './metered.ts'
import { Anywhere, type ObjectStore, Storage } from './service.ts'

export default provider({
  name: 'storage',
  config: {
    'storage.url': location(
      'Where objects live: `file:///path` or `s3://bucket/prefix`. Unset, `objects/` in `data.dir`.',
    ),
    'wal.url': location('A faster store for the WAL alone. Unset, `storage.url`.'),
    'storage.delete.grace.ms': duration('How long an object outlives its last reference.', 600_000),
    's3.endpoint': optional(text('The address of an S3-compatible store.')),
    's3.region': optional(text("The bucket's region. Unset, the one that the AWS SDK finds.")),
    's3.path.style': flag('Put the bucket in the path instead of the host name.', false),
    's3.timeout.ms': duration('The limit on each of three attempts at a request.', 30_000, 1),
  },
  needs: { cluster: Cluster, database: Database, installation: Installation, metrics: Metrics },
  provides: { storage: Storage, anywhere: Anywhere },
  async start({ config, services, defer, log }) {
    const endpoint = config['s3.endpoint']
    const region = config['s3.region']
    const pathStyle = config['s3.path.style']
    const meterOf = meters(services.metrics)

    async function open(place: Location, meter: Meter, takesAnyKey = false): Promise<ObjectStore> {
      if (place.kind === 'directory') return metered(await DirectoryStore.open(place.path), meter)
      // The SDK costs memory and start-up time that a worker on a directory need not pay.
      const { S3Store } = await import('./s3.ts')
      const options = {
        endpoint,
        region,
        pathStyle,
        timeoutMs: config['s3.timeout.ms'],
        takesAnyKey,
        meter,
      }
      const store = new S3Store(place.bucket, place.prefix, options)
      defer(() => store.close())
      return store
    }

    const home = config['storage.url'] ?? {
      kind: 'directory',
      path: resolve(services.cluster.dataDir, 'objects'),
    }
    const objects = await open(home, meterOf('objects'))
    const wal = config['wal.url'] ? await open(config['wal.url'], meterOf('wal')) : objects
    await claim(objects, 'storage.url', services.installation)
    await claim(wal, 'wal.url', services.installation)
    if (services.database.dialect === 'sqlite') {
      const stores = [home, config['wal.url'] ?? home]
      const warning = await warningOfCopy(services.installation, services.cluster.dataDir, stores)
      if (warning) log.warn(warning)
    }
    const external = meterOf('external')
    return {
      anywhere: new AnywhereStore(
        (bucket) => open({ kind: 's3', bucket, prefix: '' }, external, true),
        metered(DirectoryStore.wholeDisk(), external),
      ),
      storage: {
        objects,
        wal,
        walIsLocal: (config['wal.url'] ?? home).kind === 'directory',
        deleteGraceMs: config['storage.delete.grace.ms'],
        engineProperties: {
          ...(endpoint && { 's3.endpoint': endpoint }),
          ...(region && { 's3.region': region, 'client.region': region }),
          ...(pathStyle && { 's3.path-style-access': 'true' }),
        },
      },
    }
  },
})
