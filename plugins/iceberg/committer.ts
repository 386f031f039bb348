// Takes a topic's table one step along its change log. Every step begins by loading the table and
// believes only what that says, so a crash, a lost answer and a rival all end the same way.
import type { Lease } from '../../runtime/plugin.ts'
import type { Installation } from '../../runtime/services.ts'
import type { ContentFile, ManifestEntry } from '../../schemas/iceberg/manifest.ts'
import { snapshotById, type TableMetadata } from '../../schemas/iceberg/metadata.ts'
import { schemaOf } from '../../schemas/iceberg/schema.ts'
import type { Change, DataFile, OffsetMap } from '../offset-map/service.ts'
import type { Parquet } from '../parquet/service.ts'
import type { Topic } from '../topics/service.ts'
import {
  appliedOrThrow,
  checkContinuity,
  checkNoGap,
  nextChanges,
  schemaCommit,
  snapshotCommit,
  tampered,
} from './commit-plan.ts'
import { contentFile } from './content-file.ts'
import { dropTable } from './drop.ts'
import { TableFiles, tableFolder } from './files.ts'
import type { HeldFile } from './held-files.ts'
import type { Ledger, LedgerEntry } from './ledger.ts'
import { belongsTo, initialProperties, progressOf, propertiesAfter } from './properties.ts'
import type { CommitOutcome, LoadedTable, TableName } from './service.ts'
import { nameTaken } from './setting-checks.ts'
import { losesTable, snapshotRetentionMs } from './settings.ts'
import { SnapshotWriter } from './snapshot-writer.ts'
import { Upkeep, type UpkeepServices } from './upkeep.ts'

const MAX_CHANGES_PER_STEP = 100
const PARALLEL_FOOTER_READS = 8

export interface CommitterServices extends UpkeepServices {
  readonly ledger: Ledger
  readonly installation: Pick<Installation, 'id'>
  readonly offsets: Pick<
    OffsetMap,
    'changes' | 'applied' | 'releaseFromTable' | 'releaseAllFromTable'
  >
  readonly parquet: Pick<Parquet, 'baseColumns' | 'columns' | 'metrics'>
}

export class Committer {
  readonly #services: CommitterServices
  readonly #lease: Lease
  readonly #clock: () => number
  /** By topic id. */
  readonly #upkeeps = new Map<string, Upkeep>()

  constructor(services: CommitterServices, lease: Lease, clock = Date.now) {
    this.#services = services
    this.#lease = lease
    this.#clock = clock
  }

  /** The topics whose tables need a step for their upkeep, even with no change to apply. */
  due(): string[] {
    return [...this.#upkeeps].filter(([, upkeep]) => upkeep.isDue).map(([topicId]) => topicId)
  }

  /** For a topic whose table is no longer this committer's. */
  forget(topicId: string): void {
    this.#upkeeps.delete(topicId)
  }

  /** Returns whether another step should follow at once. */
  async step(topic: Topic): Promise<boolean> {
    const { catalog, ledger, offsets, parquet } = this.#services
    if (losesTable(topic, catalog)) await this.#drop(topic.id)
    const wanted = ledger.wantedName(topic)
    if (wanted === undefined) return this.#skipChanges(topic.id)
    const known = await ledger.entry(topic.id)
    if (!known && topic.deleted && !(await this.#hasEveryChange(topic.id))) {
      return this.#skipChanges(topic.id)
    }
    const entry = known ?? (await ledger.claim(topic.id, wanted))
    let table = entry && (await this.#open(topic, entry))
    if (!entry || !table) {
      // Nobody can give a deleted topic another name for its table.
      if (topic.deleted) return this.#skipChanges(topic.id)
      throw nameTaken(entry?.name ?? wanted, entry ? 'another writer' : 'another topic')
    }
    checkContinuity(table.metadata, entry.progress)
    const upkeep = this.#upkeepOf(entry)
    table = await upkeep.restoreTags(table)
    const pending = await offsets.changes(
      topic.id,
      progressOf(table.metadata).sequence,
      MAX_CHANGES_PER_STEP,
    )
    checkNoGap(progressOf(table.metadata).sequence, pending)
    // Read after the changes, the columns cover every file in them.
    const evolution = schemaCommit(table.metadata, await parquet.columns(topic.id))
    if (evolution !== undefined) {
      table = appliedOrThrow(await catalog.commit(entry.name, evolution, this.#lease))
    }
    const changes = nextChanges(pending)
    if (changes.length > 0) table = await this.#apply(topic.id, entry.name, table.metadata, changes)

    const progress = progressOf(table.metadata)
    if (progress.sequence !== entry.progress?.sequence) {
      await ledger.record(topic.id, progress, this.#lease)
    }
    if (progress.sequence > 0n) await offsets.applied(topic.id, progress.sequence, this.#lease)
    await upkeep.runIfDue(table, snapshotRetentionMs(topic))
    return changes.length < pending.length || pending.length === MAX_CHANGES_PER_STEP
  }

  #drop(topicId: string): Promise<void> {
    const { catalog, ledger, offsets, storage } = this.#services
    const releaseFiles = (): Promise<void> => offsets.releaseAllFromTable(topicId)
    this.forget(topicId)
    return dropTable({ catalog, ledger, ...storage, releaseFiles }, topicId, this.#lease)
  }

  #upkeepOf({ topicId, name }: LedgerEntry): Upkeep {
    const upkeep =
      this.#upkeeps.get(topicId) ??
      new Upkeep(this.#services, { topicId, name, lease: this.#lease, clock: this.#clock })
    this.#upkeeps.set(topicId, upkeep)
    return upkeep
  }

  /** Once a change was skipped, a table would be incomplete even if its name came free. */
  async #hasEveryChange(topicId: string): Promise<boolean> {
    const [first] = await this.#services.offsets.changes(topicId, 0n, 1)
    return first?.sequence === 1n
  }

  /** Nothing if the name turns out to be another writer's. */
  async #open(topic: Topic, { name, progress }: LedgerEntry): Promise<LoadedTable | undefined> {
    const { catalog, ledger, installation, storage, parquet } = this.#services
    let table = await catalog.load(name)
    if (table === undefined && progress !== undefined) throw tampered('is gone from the catalog')
    table ??= await catalog.create(name, {
      location: storage.objects.url(tableFolder(topic.id)),
      schema: schemaOf(parquet.baseColumns),
      properties: initialProperties(topic, installation.id),
    })
    if (belongsTo(table.metadata, topic.id, installation.id)) return table
    if (progress !== undefined) throw tampered("was replaced by another writer's")
    await ledger.unclaim(topic.id)
    return undefined
  }

  async #apply(
    topicId: string,
    name: TableName,
    metadata: TableMetadata,
    changes: readonly Change[],
  ): Promise<LoadedTable> {
    const { catalog, held, offsets, storage } = this.#services
    const files = changes.flatMap((change) => change.added)
    const removed = changes.flatMap((change) => change.removed).filter(hasRows)
    const emptyKeys = files.filter((file) => !hasRows(file)).map((file) => file.key)
    if (emptyKeys.length > 0) await offsets.releaseFromTable(topicId, emptyKeys)
    const added = await this.#describe(files.filter(hasRows))

    const writer = new SnapshotWriter(new TableFiles(storage.objects), metadata)
    let snapshotId: bigint
    let result: CommitOutcome
    try {
      const keys = new Map(removed.map(({ key }) => [storage.objects.url(key), key]))
      const written = await writer.write(added, [...keys.keys()], this.#clock())
      const { snapshot } = written
      snapshotId = snapshot['snapshot-id']
      const leaving = heldFiles(written.removed, keys, snapshot['sequence-number'])
      await held.hold(topicId, changes.at(-1)?.sequence ?? 0n, leaving, this.#lease)
      const properties = propertiesAfter(progressOf(metadata), changes, snapshotId)
      const commit = snapshotCommit(metadata, snapshot, properties)
      result = await catalog.commit(name, commit, this.#lease)
    } catch (error) {
      await writer.discard()
      throw error
    }

    if (result.outcome !== 'applied') {
      // Even a refusal may be the answer to a proxy's second copy of a commit that was applied.
      const latest = await catalog.load(name)
      if (latest && snapshotById(latest.metadata, snapshotId)) {
        checkContinuity(latest.metadata, progressOf(metadata))
        return latest
      }
      if (result.outcome === 'refused') await writer.discard()
    }
    return appliedOrThrow(result)
  }

  async #describe(files: readonly DataFile[]): Promise<ContentFile[]> {
    const { parquet, storage } = this.#services
    const describe = async (file: DataFile): Promise<ContentFile> =>
      contentFile(storage.objects.url(file.key), file, await parquet.metrics(file))
    const described: ContentFile[] = []
    for (let start = 0; start < files.length; start += PARALLEL_FOOTER_READS) {
      const slice = files.slice(start, start + PARALLEL_FOOTER_READS)
      described.push(...(await Promise.all(slice.map(describe))))
    }
    return described
  }

  /** With no table, nothing but the log may hold on to the files. */
  async #skipChanges(topicId: string): Promise<boolean> {
    const { offsets } = this.#services
    const changes = await offsets.changes(topicId, 0n, MAX_CHANGES_PER_STEP)
    const last = changes.at(-1)
    if (last === undefined) return false
    const keys = changes.flatMap((change) => change.added.map((file) => file.key))
    await offsets.releaseFromTable(topicId, keys)
    await offsets.applied(topicId, last.sequence, this.#lease)
    return changes.length === MAX_CHANGES_PER_STEP
  }
}

function heldFiles(
  entries: readonly ManifestEntry[],
  keysByUrl: ReadonlyMap<string, string>,
  removed: bigint,
): HeldFile[] {
  return entries.map(({ data_file: file, sequence_number: added }) => ({
    key: keysByUrl.get(file.file_path) ?? file.file_path,
    added: added ?? 0n,
    removed,
  }))
}

/** A file that held only transaction markers never enters the table. */
function hasRows(file: DataFile): boolean {
  return file.rowCount > 0
}
