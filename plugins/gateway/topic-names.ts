// Names the classic topics that requests give by id alone, without making a request wait.
import { OTHER } from '../../runtime/metrics/service.ts'
import type { Shells } from './shells.ts'

type Use = (name: string) => void

const MAX_NAMES = 50_000
const MAX_WAITING = 10_000
const RETRY_AFTER_MS = 60_000

export class TopicNames {
  readonly #shells: Pick<Shells, 'nameOf'>
  readonly #known = new Map<string, { name: string; untilMs: number }>()
  readonly #asked = new Map<string, Promise<string>>()
  #waiting = 0

  constructor(shells: Pick<Shells, 'nameOf'>) {
    this.#shells = shells
  }

  /** Calls `use` once, at once if the name is known. A topic that Kafka does not name is `OTHER`. */
  withName(topicId: string, use: Use): void {
    const known = this.#known.get(topicId)
    if (known !== undefined && performance.now() < known.untilMs) use(known.name)
    else if (this.#waiting >= MAX_WAITING) use(OTHER)
    else void this.#useLater(topicId, use)
  }

  async #useLater(topicId: string, use: Use): Promise<void> {
    const asked = this.#asked.get(topicId) ?? this.#ask(topicId)
    this.#asked.set(topicId, asked)
    this.#waiting++
    use(await asked)
    this.#waiting--
  }

  async #ask(topicId: string): Promise<string> {
    const name = await this.#shells.nameOf(topicId).catch(() => undefined)
    const untilMs = name ? Number.POSITIVE_INFINITY : performance.now() + RETRY_AFTER_MS
    if (this.#known.size >= MAX_NAMES) this.#known.clear()
    this.#known.set(topicId, { name: name ?? OTHER, untilMs })
    this.#asked.delete(topicId)
    return name ?? OTHER
  }
}
