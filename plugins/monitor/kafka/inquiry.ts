// One round of questions to Kafka, in which a failure costs only its own answer.
import { deadline, unlessAborted } from '../../../runtime/waiting.ts'
import { messageOf } from '../../../schemas/errors.ts'
import { type Classic, Denial, type KafkaClient } from '../../classic/service.ts'
import type { UpstreamTopic } from '../../gateway/service.ts'
import { topicIdIn } from '../../transactions/service.ts'

const PATIENCE_MS = 5000
const REMEDY = 'Check that its brokers are up, and that this worker can reach them.'

export class Inquiry {
  readonly kafka: KafkaClient
  /** The first of each kind: a thousand refused groups are one problem. */
  readonly #problems = new Map<string, string>()
  readonly #classic: Classic
  readonly #signal: AbortSignal

  constructor(classic: Classic, kafka: KafkaClient, signal: AbortSignal) {
    this.kafka = kafka
    this.#classic = classic
    this.#signal = signal
  }

  get problems(): string[] {
    return [...this.#problems.values()]
  }

  note(kind: string, problem: string): void {
    if (!this.#problems.has(kind)) this.#problems.set(kind, problem)
  }

  /** `subject` is what stays unknown, in the plural. */
  fail(subject: string, error: unknown): void {
    const cause = `${subject} are missing. ${messageOf(error).replace(/\.?$/, '.')}`
    this.note(subject, error instanceof Denial ? cause : `${cause} ${REMEDY}`)
  }

  /** Runs a check of Kafka's answer, and notes what it throws. */
  judge(subject: string, check: () => void): void {
    try {
      check()
    } catch (error) {
      this.fail(subject, error)
    }
  }

  async attempt<T>(subject: string, work: Promise<T>): Promise<T | undefined> {
    try {
      return await unlessAborted(work, deadline(PATIENCE_MS, this.#signal), "Kafka's answer")
    } catch (error) {
      this.fail(subject, error)
      return undefined
    }
  }

  /** One topic or all, by name, but for internal ones. Absent if Kafka does not answer. */
  async layouts(name?: string): Promise<Map<string, UpstreamTopic> | undefined> {
    const asked = this.#classic.describeTopics(name === undefined ? undefined : [name])
    const all = await this.attempt("Kafka's topics and groups", asked)
    const shown = all?.filter((one) => !one.internal && topicIdIn(one.name) === undefined)
    return shown && new Map(shown.map((layout) => [layout.name, layout]))
  }

  async brokerIds(): Promise<number[]> {
    return (await this.attempt("Kafka's topics and groups", this.#classic.brokerIds())) ?? []
  }
}
