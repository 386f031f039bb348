// Wires the catalog with its REST routes, and the connector that commits to it.
import { connector, provider } from '../../runtime/plugin.ts'
import { Cluster, Connectors, Database, Http, Installation } from '../../runtime/services.ts'
import { OffsetMap } from '../offset-map/service.ts'
import { Parquet } from '../parquet/service.ts'
import { Anywhere, Storage } from '../storage/service.ts'
import { Topics } from '../topics/service.ts'
import { CopyFiles, type OpenCatalog, openExternalCatalog, TableStorage } from './catalogs/open.ts'
import { catalogSettings } from './catalogs/settings.ts'
import { CommitTask, type Share } from './commit-task.ts'
import { Committer } from './committer.ts'
import { Copier } from './copy/copier.ts'
import { copyAnnex } from './copy/recovery.ts'
import { copyTables } from './copy/takeover.ts'
import { EmbeddedCatalog } from './embedded-catalog.ts'
import { TableFiles } from './files.ts'
import { HeldFiles, TableHeldFiles } from './held-files.ts'
import { Ledger, TableLedger } from './ledger.ts'
import { followMove } from './moved-tables.ts'
import { reclaim } from './reclaim.ts'
import { RestCatalog } from './rest-catalog.ts'
import { serveCatalog } from './rest-routes.ts'
import {
  Catalog,
  COMMITTER_CONNECTOR,
  CopyTables,
  TableRecovery,
  TableSources,
  Tables,
} from './service.ts'
import { checkSettings } from './setting-checks.ts'
import { isCopied, losesTable, topicSettings, wantedName, workerSettings } from './settings.ts'
import { tableSources } from './sources.ts'
import { tableReporter } from './status.ts'
import { migrations } from './store.ts'

export { topicSettings }

const tables = provider({
  name: 'iceberg',
  config: { ...workerSettings, ...catalogSettings },
  needs: {
    database: Database,
    cluster: Cluster,
    connectors: Connectors,
    http: Http,
    installation: Installation,
    storage: Storage,
    anywhere: Anywhere,
    topics: Topics,
    offsets: OffsetMap,
  },
  provides: {
    catalog: Catalog,
    tableStorage: TableStorage,
    copyFiles: CopyFiles,
    tables: Tables,
    copies: CopyTables,
    sources: TableSources,
    ledger: TableLedger,
    held: TableHeldFiles,
  },
  async start({ config, services, defer, log }) {
    const { database, cluster, connectors, http, storage, topics, offsets } = services
    const namespace = config['iceberg.namespace']
    await database.migrate('iceberg', migrations)

    const serveEmbedded = async (): Promise<OpenCatalog> => {
      await followMove(database, storage.objects, log)
      const embedded = new EmbeddedCatalog(database, cluster, new TableFiles(storage.objects))
      serveCatalog(http, new RestCatalog(embedded, namespace, storage.engineProperties))
      return { catalog: embedded, objects: storage.objects, files: services.anywhere }
    }
    const { catalog, objects, files } =
      (await openExternalCatalog(config, services, defer)) ?? (await serveEmbedded())

    const settingsOf = topics.declare(topicSettings, (settings, name, before) =>
      checkSettings({ topics, ledger, namespace }, settings, name, before),
    )
    const ledger: Ledger = new Ledger(database, cluster, (topic) =>
      losesTable(topic, catalog) ? undefined : wantedName(settingsOf(topic), topic.name, namespace),
    )
    const held = new HeldFiles(database, cluster)
    topics.report(tableReporter(ledger, offsets))
    topics.annexes.push(copyAnnex(database))
    await connectors.ensure(COMMITTER_CONNECTOR, { 'connector.class': COMMITTER_CONNECTOR })
    return {
      catalog,
      tableStorage: { ...storage, objects },
      copyFiles: files,
      tables: ledger,
      copies: copyTables({ ...services, catalog, ledger, files }),
      sources: tableSources({
        topics,
        ledger,
        namespace,
        installationId: services.installation.id,
      }),
      ledger,
      held,
    }
  },
})

const committer = connector({
  name: COMMITTER_CONNECTOR,
  type: 'sink',
  config: {},
  needs: {
    database: Database,
    installation: Installation,
    storage: TableStorage,
    files: CopyFiles,
    topics: Topics,
    offsets: OffsetMap,
    parquet: Parquet,
    catalog: Catalog,
    ledger: TableLedger,
    held: TableHeldFiles,
  },
  async *plan(_context, count) {
    yield Array.from({ length: count }, (_, index): Share => ({ index, count }))
  },
  run(context, share: Share) {
    const { services, lease } = context
    const shared = new Committer(services, lease)
    const copier = new Copier(services, lease)
    return new CommitTask(context, services, {
      due: () => shared.due(),
      step(topic) {
        if (!isCopied(topic)) return shared.step(topic)
        shared.forget(topic.id)
        return copier.step(topic)
      },
    }).run(share)
  },
})

const recovery = provider({
  name: 'iceberg-recovery',
  config: {},
  needs: {
    database: Database,
    installation: Installation,
    storage: TableStorage,
    catalog: Catalog,
    ledger: TableLedger,
  },
  provides: { tables: TableRecovery },
  async start({ services }) {
    const { objects } = services.storage
    return {
      tables: {
        reclaim: (topic, onStranded) => reclaim({ ...services, objects, onStranded }, topic),
      },
    }
  },
})

export default [tables, committer, recovery]
